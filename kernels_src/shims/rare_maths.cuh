// The rest of what <cmath> adds to CUDA's maths library: more overloads for integers, and classification.
#pragma once

#include "shims/cuda.cuh"

// NOLINTBEGIN(*-identifier-naming, *-std-namespace-*, *-macro-parentheses): the names are C's
JITOPS_PROMOTE_ONE(signbit)
JITOPS_PROMOTE_ONE(ilogb)
JITOPS_PROMOTE_ONE(lrint)
JITOPS_PROMOTE_ONE(llrint)
JITOPS_PROMOTE_ONE(lround)
JITOPS_PROMOTE_ONE(llround)

JITOPS_YIELDING(jitops::kernels::Numeric A, jitops::kernels::Numeric B, jitops::kernels::Numeric C)
auto fma(A a, B b, C c, None...) {
  using jitops::kernels::Promoted;
  using All = decltype(Promoted<A>() + Promoted<B>() + Promoted<C>());
  return fma(static_cast<All>(a), static_cast<All>(b), static_cast<All>(c));
}

// clang-format off
#define JITOPS_PROMOTE_FIRST(name, Second) \
  template <jitops::kernels::Integer A> double name(A a, Second b) { return name(static_cast<double>(a), b); }
JITOPS_PROMOTE_FIRST(frexp, int*)
JITOPS_PROMOTE_FIRST(ldexp, int)
JITOPS_PROMOTE_FIRST(scalbn, int)
JITOPS_PROMOTE_FIRST(scalbln, int64_t)

#define JITOPS_QUIET_COMPARISON(name, ...) \
  JITOPS_YIELDING(jitops::kernels::Numeric A, jitops::kernels::Numeric B) \
  bool name(A a, B b, None...) { return __VA_ARGS__; }
JITOPS_QUIET_COMPARISON(isgreater, a > b)
JITOPS_QUIET_COMPARISON(isgreaterequal, a >= b)
JITOPS_QUIET_COMPARISON(isless, a < b)
JITOPS_QUIET_COMPARISON(islessequal, a <= b)
JITOPS_QUIET_COMPARISON(islessgreater, a < b || a > b)
JITOPS_QUIET_COMPARISON(isunordered, isnan(a) || isnan(b))
// clang-format on

JITOPS_YIELDING(jitops::kernels::Numeric A)
int fpclassify(A a, None...) {
  const auto size = fabs(a);
  if (!isfinite(size)) return isnan(size) ? FP_NAN : FP_INFINITE;
  if (size == 0) return FP_ZERO;
  return size < (sizeof size == 4 ? FLT_MIN : DBL_MIN) ? FP_SUBNORMAL : FP_NORMAL;
}

JITOPS_YIELDING(jitops::kernels::Numeric A)
bool isnormal(A a, None...) { return fpclassify(a) == FP_NORMAL; }

namespace std {
using ::fma, ::frexp, ::ilogb, ::ldexp, ::llrint, ::llround, ::lrint, ::lround, ::scalbln, ::scalbn, ::signbit;
using ::fpclassify, ::isgreater, ::isgreaterequal, ::isless, ::islessequal, ::islessgreater, ::isnormal, ::isunordered;
}  // namespace std
// NOLINTEND(*-identifier-naming, *-std-namespace-*, *-macro-parentheses)
