// zig's headers declare these functions of the newest glibc, so they are chosen over nvcc.h's, even when the module is
// built for a glibc that lacks them. They are weak, since an extension may define its own.

#include "shims/cuda/nvcc.h"

#if defined(_LIBCPP_VERSION) && defined(__GLIBC__) && __GLIBC_MINOR__ < 42
// NOLINTBEGIN(*-macro-parentheses)
#define JITOPS_SUPPLY(name)                                                           \
  extern "C" [[gnu::weak]] double name(double x) noexcept { return name<double>(x); } \
  extern "C" [[gnu::weak]] float name##f(float x) noexcept { return name<float>(x); }
// NOLINTEND(*-macro-parentheses)
JITOPS_SUPPLY(rsqrt)
JITOPS_SUPPLY(sinpi)
JITOPS_SUPPLY(cospi)
#undef JITOPS_SUPPLY
#endif
