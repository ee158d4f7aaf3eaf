// The half of a .cu file that the host's compiler gets. That compiler does all the C++: a kernel becomes a real
// function that hands its arguments to the runtime, so deduction, overloads, conversions and pointers to kernels come
// free.
#pragma once

#include "extension/build_source.hpp"

namespace jitops::extension {

// It includes only libraries' headers, and carries the user's files as text. Throws a value error.
std::string host_source(BuildSource& source, std::string_view device_options);

}  // namespace jitops::extension
