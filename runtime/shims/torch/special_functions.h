// C++17's special functions, such as std::cyl_bessel_j, which standard_headers.h keeps out of <cmath>.
#pragma once

#if __has_include(<bits/specfun.h>)
#undef _GLIBCXX_BITS_SPECFUN_H
#include <bits/specfun.h>
#endif
