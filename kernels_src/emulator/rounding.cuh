// CUDA's arithmetic and conversions that name a rounding mode.
#pragma once

#ifdef JITOPS_EMULATOR
#include "emulator/casts.cuh"
#include "emulator/maths.cuh"

namespace jitops::kernels::emulator {

// NOLINTBEGIN(*-identifier-naming, *-enum-size)
#ifdef __aarch64__
enum class Rounding { rn = 0, ru = 0x400000, rd = 0x800000, rz = 0xc00000 };
#else
enum class Rounding { rn = 0, rd = 0x400, ru = 0x800, rz = 0xc00 };
#endif
extern "C" int fesetround(int mode) noexcept;
// NOLINTEND(*-identifier-naming, *-enum-size)

// Volatile keeps the compiler from folding the operation, or moving it away from the change of mode.
template <class T>
T unseen(T value) {
  const volatile T copy = value;
  return copy;
}

template <class Result, class Operation>
Result rounded(Rounding mode, Operation operation) {
  if (mode == Rounding::rn) return static_cast<Result>(operation());
  fesetround(static_cast<int>(mode));
  const volatile auto result = static_cast<Result>(operation());
  fesetround(static_cast<int>(Rounding::rn));
  return result;
}

}  // namespace jitops::kernels::emulator

// NOLINTBEGIN(*-identifier-naming, *-reserved-identifier, *-macro-parentheses): the names are CUDA's
// clang-format off
#define JITOPS_ROUNDED(Result, name, mode, operation, ...)                                                   \
  template <int = 0> Result name##_##mode(__VA_ARGS__) {                                                     \
    using namespace jitops::kernels::emulator; \
    return rounded<Result>(Rounding::mode, [&] { return operation; }); \
  }
#define JITOPS_ROUNDED_FOR(Real, letter, fused, mode, to_whole)                                              \
  JITOPS_ROUNDED(Real, __##letter##add, mode, unseen(a) + b, Real a, Real b)                       \
  JITOPS_ROUNDED(Real, __##letter##sub, mode, unseen(a) - b, Real a, Real b)                       \
  JITOPS_ROUNDED(Real, __##letter##mul, mode, unseen(a) * b, Real a, Real b)                       \
  JITOPS_ROUNDED(Real, __##letter##div, mode, unseen(a) / b, Real a, Real b)                       \
  JITOPS_ROUNDED(Real, __##letter##rcp, mode, 1 / unseen(a), Real a)                                        \
  JITOPS_ROUNDED(Real, __##letter##sqrt, mode, sqrt(unseen(a)), Real a)                                     \
  JITOPS_ROUNDED(Real, fused, mode, fma(unseen(a), b, c), Real a, Real b, Real c)         \
  JITOPS_ROUNDED(Real, __ll2##Real, mode, unseen(a), long long a)                                            \
  JITOPS_ROUNDED(Real, __ull2##Real, mode, unseen(a), unsigned long long a)                                  \
  JITOPS_TO_WHOLE(Real, int, int, mode, to_whole)                                                            \
  JITOPS_TO_WHOLE(Real, unsigned, uint, mode, to_whole)                                                      \
  JITOPS_TO_WHOLE(Real, long long, ll, mode, to_whole)                                                       \
  JITOPS_TO_WHOLE(Real, unsigned long long, ull, mode, to_whole)
#define JITOPS_TO_WHOLE(Real, Whole, name, mode, to_whole)                                                   \
  template <int = 0> Whole __##Real##2##name##_##mode(Real a) {                                              \
    return jitops::kernels::emulator::saturated<Whole>(to_whole(a));                                         \
  }
#define JITOPS_OF_PAIRS(name, mode)                                                                          \
  template <int = 0> float2 name##2_##mode(float2 a, float2 b) {                                             \
    return {name##_##mode(a.x, b.x), name##_##mode(a.y, b.y)};                                               \
  }
#define JITOPS_MODE(mode, to_whole)                                                                          \
  JITOPS_ROUNDED_FOR(float, f, __fmaf, mode, to_whole)                                                       \
  JITOPS_ROUNDED_FOR(double, d, __fma, mode, to_whole)                                                       \
  JITOPS_ROUNDED(float, __double2float, mode, unseen(a), double a)                                          \
  JITOPS_ROUNDED(float, __int2float, mode, unseen(a), int a)                                                 \
  JITOPS_ROUNDED(float, __uint2float, mode, unseen(a), unsigned a)                                           \
  JITOPS_OF_PAIRS(__fadd, mode)                                                                              \
  JITOPS_OF_PAIRS(__fmul, mode)                                                                              \
  template <int = 0> float2 __ffma2_##mode(float2 a, float2 b, float2 c) {                                   \
    return {__fmaf_##mode(a.x, b.x, c.x), __fmaf_##mode(a.y, b.y, c.y)};                                     \
  }                                                                                                          \
  template <int = 0> float __fmaf_ieee_##mode(float a, float b, float c) { return __fmaf_##mode(a, b, c); }

JITOPS_MODE(rn, rint)
JITOPS_MODE(rz, trunc)
JITOPS_MODE(rd, floor)
JITOPS_MODE(ru, ceil)
// These are exact, so CUDA has them in one mode only.
template <int = 0> double __int2double_rn(int a) { return a; }
template <int = 0> double __uint2double_rn(unsigned a) { return a; }
template <int = 0> float __frsqrt_rn(float a) { return static_cast<float>(1 / sqrt(double{a})); }
// clang-format on
// NOLINTEND(*-identifier-naming, *-reserved-identifier, *-macro-parentheses)
#endif
