// The maths functions of cuda_fp16.h and cuda_bf16.h. As in CUDA, they use float's fast approximations.
#pragma once

#include "shims/halves.cuh"

// NOLINTBEGIN(*-identifier-naming, *-macro-parentheses): the names are CUDA's
// clang-format off
#define JITOPS_HALF_MATHS_FOR(H, Pair, name, ...)                                                       \
  template <int = 0> H h##name(H given) { [[maybe_unused]] const float a = given; return __VA_ARGS__; } \
  template <int = 0> Pair h2##name(Pair a) { return {h##name(a.x), h##name(a.y)}; }
#define JITOPS_HALF_MATHS(...) \
  JITOPS_HALF_MATHS_FOR(__half, __half2, __VA_ARGS__) JITOPS_HALF_MATHS_FOR(__nv_bfloat16, __nv_bfloat162, __VA_ARGS__)

JITOPS_HALF_MATHS(ceil, ceilf(a))
JITOPS_HALF_MATHS(floor, floorf(a))
JITOPS_HALF_MATHS(rint, rintf(a))
JITOPS_HALF_MATHS(trunc, truncf(a))
JITOPS_HALF_MATHS(sqrt, sqrtf(a))
JITOPS_HALF_MATHS(rsqrt, rsqrtf(a))
JITOPS_HALF_MATHS(rcp, jitops::shared::divide<decltype(given)>(1.0F, given))
JITOPS_HALF_MATHS(exp, __expf(a))
JITOPS_HALF_MATHS(exp2, exp2f(a))
JITOPS_HALF_MATHS(exp10, __exp10f(a))
JITOPS_HALF_MATHS(log, __logf(a))
JITOPS_HALF_MATHS(log2, __log2f(a))
JITOPS_HALF_MATHS(log10, __log10f(a))
JITOPS_HALF_MATHS(sin, sinf(a))
JITOPS_HALF_MATHS(cos, cosf(a))
JITOPS_HALF_MATHS(tanh, tanhf(a))
JITOPS_HALF_MATHS(tanh_approx, tanhf(a))
// clang-format on
// NOLINTEND(*-identifier-naming, *-macro-parentheses)
