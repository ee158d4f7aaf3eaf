// What torch's and CUDA's 16-bit floats have in common: the two formats, and the arithmetic operators.
#pragma once

#include "shims/basics.h"

namespace jitops::shared {

// Drops the low bits, rounding to nearest with ties to even.
inline uint32_t round_off(uint32_t bits, int dropped) {
  return (bits + (1U << (dropped - 1)) - 1 + ((bits >> dropped) & 1)) >> dropped;
}

// Rounds to the odd neighbour, so that a second rounding to fewer bits gives what a single one would.
inline float round_to_odd(double value) {
  const auto nearest = static_cast<float>(value);
  const bool is_inexact = nearest < value || nearest > value;  // a NaN is neither
  if (!is_inexact) return nearest;
  const bool went_outward = (nearest > value) == (value > 0);
  return reinterpret<float>((reinterpret<uint32_t>(nearest) - (went_outward ? 1 : 0)) | 1);
}

struct HalfFormat {
  static constexpr int kFractionBits = 10;
  using ForIntegers = float;  // holds every integer that is in range, so nothing is rounded twice

  static float widen(uint16_t bits) {
#ifdef __CUDA_ARCH__
    float wide;
    asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(bits));
    return wide;
#else
    const uint32_t sign = (bits & 0x8000U) << 16;
    const uint32_t magnitude = bits & 0x7fffU;
    if (magnitude >= 0x7c00) return reinterpret<float>(sign | 0x7f800000U | (magnitude << 13));
    if (magnitude >= 0x0400) return reinterpret<float>(sign | ((magnitude << 13) + ((127 - 15) << 23)));
    return reinterpret<float>(sign | reinterpret<uint32_t>(static_cast<float>(magnitude) * 0x1p-24F));
#endif
  }

  static uint16_t narrow(float value) {
#ifdef __CUDA_ARCH__
    uint16_t bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
#else
    const uint32_t sign = (reinterpret<uint32_t>(value) >> 16) & 0x8000U;
    const uint32_t magnitude = reinterpret<uint32_t>(value) & 0x7fffffffU;
    if (magnitude > 0x7f800000U) return 0x7fff;
    if (magnitude >= 0x47800000U) return static_cast<uint16_t>(sign | 0x7c00U);
    if (magnitude >= 0x38800000U) return static_cast<uint16_t>(sign | round_off(magnitude - ((127 - 15) << 23), 13));
    // Adding a half leaves a subnormal's ten bits, correctly rounded, at the bottom of the sum.
    return static_cast<uint16_t>(sign | (reinterpret<uint32_t>(reinterpret<float>(magnitude) + 0.5F) & 0x7ffU));
#endif
  }

  static uint16_t narrow(double value) {
#ifdef __CUDA_ARCH__
    uint16_t bits;
    asm("cvt.rn.f16.f64 %0, %1;" : "=h"(bits) : "d"(value));
    return bits;
#else
    return narrow(round_to_odd(value));
#endif
  }
};

struct BFloat16Format {
  static constexpr int kFractionBits = 7;
  using ForIntegers = double;

  // A shift would do, but the optimiser merges it with other code, and kernels then need more registers than with nvcc.
  static float widen(uint16_t bits) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
    float wide;
    asm("cvt.f32.bf16 %0, %1;" : "=f"(wide) : "h"(bits));
    return wide;
#elif defined(__CUDA_ARCH__)
    float wide;
    asm("mov.b32 %0, {0, %1};" : "=f"(wide) : "h"(bits));
    return wide;
#else
    return reinterpret<float>(uint32_t{bits} << 16);
#endif
  }

  static uint16_t narrow(float value) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    uint16_t bits;
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
#else
    const auto bits = reinterpret<uint32_t>(value);
    return static_cast<uint16_t>((bits & 0x7fffffffU) > 0x7f800000U ? 0x7fff : round_off(bits, 16));
#endif
  }

  static uint16_t narrow(double value) { return narrow(round_to_odd(value)); }
};

template <class T>
inline constexpr bool kIsFloat16 = false;
template <class T>
inline constexpr bool kIsPair = false;

// In float, which rounds as 16-bit arithmetic would. CUDA's types specialise this where the GPU has instructions.
template <class T>
struct Arithmetic {
  static T add(T a, T b) { return static_cast<float>(a) + static_cast<float>(b); }
  static T subtract(T a, T b) { return static_cast<float>(a) - static_cast<float>(b); }
  static T multiply(T a, T b) { return static_cast<float>(a) * static_cast<float>(b); }
};

template <class T>
T divide(T a, T b) {
  return static_cast<float>(a) / static_cast<float>(b);
}

// A 16-bit float stays one beside its own kind or an integer. Beside a float, the built-in operators take over.
template <class A, class B, bool kIsFirst = kIsFloat16<A>>
struct Mixed : Enabled<kIsSame<A, B> || kIsInteger<B>, A> {};
template <class A, class B>
struct Mixed<A, B, false> : Enabled<kIsInteger<A> && kIsFloat16<B>, B> {};

// Only a call on a 16-bit float looks in here. These are templates, so that a user's own operators go first.
namespace float16_operators {

struct Float16 {};

// NOLINTBEGIN(*-macro-parentheses): the arguments are operators
#define JITOPS_FLOAT16_OPERATOR(sign, assignment, function)                                                    \
  template <class A, class B, class T = typename Mixed<A, B>::Type>                                            \
  T operator sign(A a, B b) {                                                                                  \
    return function(static_cast<T>(a), static_cast<T>(b));                                                     \
  }                                                                                                            \
  template <class T, class B, EnableIf<kIsFloat16<T>> = 0, class = decltype(static_cast<float>(*(B*)nullptr))> \
  T& operator assignment(T& a, B b) {                                                                          \
    return a = function(a, static_cast<T>(b));                                                                 \
  }
// NOLINTEND(*-macro-parentheses)

JITOPS_FLOAT16_OPERATOR(+, +=, Arithmetic<T>::add)
JITOPS_FLOAT16_OPERATOR(-, -=, Arithmetic<T>::subtract)
JITOPS_FLOAT16_OPERATOR(*, *=, Arithmetic<T>::multiply)
JITOPS_FLOAT16_OPERATOR(/, /=, shared::divide<T>)
#undef JITOPS_FLOAT16_OPERATOR

template <class T, EnableIf<kIsFloat16<T>> = 0>
T operator-(T a) {
  a.x ^= 0x8000U;
  return a;
}

template <class T, EnableIf<kIsFloat16<T>> = 0>
T& operator++(T& a) {
  return a += 1;
}

template <class T, EnableIf<kIsFloat16<T>> = 0>
T& operator--(T& a) {
  return a -= 1;
}

template <class T, EnableIf<kIsFloat16<T>> = 0>
T operator++(T& a, int) {
  const T old = a;
  ++a;
  return old;
}

template <class T, EnableIf<kIsFloat16<T>> = 0>
T operator--(T& a, int) {
  const T old = a;
  --a;
  return old;
}

}  // namespace float16_operators
}  // namespace jitops::shared
