// The types of cuda_fp16.h and cuda_bf16.h, with the operators and conversions that host code may use too.
//
// torch builds extensions without CUDA's half operators, so many define their own. Every function here is a template,
// which a user's function of the same signature hides.
#pragma once

#include "shims/half.h"
#include "shims/vector_types.h"

// NOLINTBEGIN(*-identifier-naming, *-reserved-identifier, *-macro-parentheses, *-assign*): the names are CUDA's
#define JITOPS_CUDA_FLOAT16(Name, TorchsName)                                                  \
  struct alignas(2) Name##_raw {                                                               \
    uint16_t x;                                                                                \
  };                                                                                           \
  struct alignas(4) Name##2_raw { uint16_t x, y; };                                            \
  struct Name : jitops::shared::float16_operators::Float16 {                                   \
    using Torchs = c10::TorchsName;                                                            \
    using Format = Torchs::Format;                                                             \
    uint16_t x;                                                                                \
                                                                                               \
    Name() = default;                                                                          \
    constexpr Name(const Name##_raw& raw) : x(raw.x) {}                                        \
    template <class T, jitops::shared::EnableIf<jitops::shared::kIsSame<T, Torchs>> = 0>       \
    constexpr Name(const T& value) : x(value.x) {}                                             \
    Name(float value) : x(Format::narrow(value)) {}                                            \
    Name(double value) : x(Format::narrow(value)) {}                                           \
    template <class T, jitops::shared::EnableIf<jitops::shared::kIsInteger<T>> = 0>            \
    Name(T value) : x(Format::narrow(static_cast<Format::ForIntegers>(value))) {}              \
    template <int = 0>                                                                         \
    void operator=(Name value) volatile {                                                      \
      x = value.x;                                                                             \
    }                                                                                          \
    operator float() const { return Format::widen(x); }                                        \
    operator Name##_raw() const volatile { return {x}; }                                       \
  };                                                                                           \
  struct alignas(4) Name##2 {                                                                  \
    using Lane = Name;                                                                         \
    Name x, y;                                                                                 \
                                                                                               \
    Name##2() = default;                                                                       \
    constexpr Name##2(const Name& low, const Name& high) : x(low), y(high) {}                  \
    constexpr Name##2(const Name##2_raw & raw) : x(Name##_raw{raw.x}), y(Name##_raw{raw.y}) {} \
    operator Name##2_raw() const { return {x.x, y.x}; }                                        \
  };

JITOPS_CUDA_FLOAT16(__half, Half)
JITOPS_CUDA_FLOAT16(__nv_bfloat16, BFloat16)
#undef JITOPS_CUDA_FLOAT16

using half = __half;
using half2 = __half2;
using nv_half = __half;
using nv_half2 = __half2;
using __nv_half = __half;
using __nv_half2 = __half2;
using __nv_half_raw = __half_raw;
using __nv_half2_raw = __half2_raw;
using nv_bfloat16 = __nv_bfloat16;
using nv_bfloat162 = __nv_bfloat162;

namespace jitops::shared {

template <>
inline constexpr bool kIsFloat16<__half> = true;
template <>
inline constexpr bool kIsFloat16<__nv_bfloat16> = true;
template <>
inline constexpr bool kIsPair<__half2> = true;
template <>
inline constexpr bool kIsPair<__nv_bfloat162> = true;

template <class Pair>
struct PairArithmetic {
  using One = Arithmetic<typename Pair::Lane>;
  static Pair add(Pair a, Pair b) { return {One::add(a.x, b.x), One::add(a.y, b.y)}; }
  static Pair subtract(Pair a, Pair b) { return {One::subtract(a.x, b.x), One::subtract(a.y, b.y)}; }
  static Pair multiply(Pair a, Pair b) { return {One::multiply(a.x, b.x), One::multiply(a.y, b.y)}; }
};

#ifdef __CUDA_ARCH__
#define JITOPS_INSTRUCTION(T, Bits, kind, name, text)                                      \
  static T name(T a, T b) {                                                                \
    Bits result;                                                                           \
    asm(text : "=" kind(result) : kind(reinterpret<Bits>(a)), kind(reinterpret<Bits>(b))); \
    return reinterpret<T>(result);                                                         \
  }
#define JITOPS_INSTRUCTIONS(T, Bits, kind, sum, difference, product) \
  template <>                                                        \
  struct Arithmetic<T> {                                             \
    JITOPS_INSTRUCTION(T, Bits, kind, add, sum)                      \
    JITOPS_INSTRUCTION(T, Bits, kind, subtract, difference)          \
    JITOPS_INSTRUCTION(T, Bits, kind, multiply, product)             \
  };
#define JITOPS_NATIVE(T, Bits, kind, type) \
  JITOPS_INSTRUCTIONS(T, Bits, kind, "add." type " %0, %1, %2;", "sub." type " %0, %1, %2;", "mul." type " %0, %1, %2;")
#define JITOPS_BY_FMA(T, Bits, kind, type, size, one, minus_one, minus_zero)                                        \
  JITOPS_INSTRUCTIONS(T, Bits, kind, "{.reg ." size " c; mov." size " c, " one "; fma.rn." type " %0, %1, c, %2;}", \
                      "{.reg ." size " c; mov." size " c, " minus_one "; fma.rn." type " %0, %2, c, %1;}",          \
                      "{.reg ." size " c; mov." size " c, " minus_zero "; fma.rn." type " %0, %1, %2, c;}")

// An approximate reciprocal is close enough to round rightly. A subnormal quotient can be a tie, so it is refined.
template <>
inline __half divide(__half a, __half b) {
  float reciprocal;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(reciprocal) : "f"(static_cast<float>(b)));
  const float quotient = __fmul_rn(a, reciprocal);
  if (fabsf(quotient) < 0x1p-14F && quotient != 0) return fmaf(fmaf(-quotient, b, a), reciprocal, quotient);
  return quotient;
}

// The reciprocal of the largest numbers would underflow.
template <>
inline __nv_bfloat16 divide(__nv_bfloat16 a, __nv_bfloat16 b) {
  const float scale = fabsf(b) >= 0x1p126F ? 0.25F : 1.0F;
  return __fdividef(a, float{b} * scale) * scale;
}

JITOPS_NATIVE(__half, uint16_t, "h", "f16")
JITOPS_NATIVE(__half2, uint32_t, "r", "f16x2")
#if __CUDA_ARCH__ >= 900
JITOPS_NATIVE(__nv_bfloat16, uint16_t, "h", "bf16")
JITOPS_NATIVE(__nv_bfloat162, uint32_t, "r", "bf16x2")
#elif __CUDA_ARCH__ >= 800
JITOPS_BY_FMA(__nv_bfloat16, uint16_t, "h", "bf16", "b16", "0x3f80", "0xbf80", "0x8000")
JITOPS_BY_FMA(__nv_bfloat162, uint32_t, "r", "bf16x2", "b32", "0x3f803f80", "0xbf80bf80", "0x80008000")
#endif
#else
template <>
struct Arithmetic<__half2> : PairArithmetic<__half2> {};
#endif
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ < 800
template <>
struct Arithmetic<__nv_bfloat162> : PairArithmetic<__nv_bfloat162> {};
#endif

template <class Pair>
Pair narrow_pair(float low, float high) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  uint32_t bits;
  if constexpr (kIsSame<Pair, __half2>) {
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(bits) : "f"(high), "f"(low));
  } else {
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(bits) : "f"(high), "f"(low));
  }
  return reinterpret<Pair>(bits);
#else
  return {low, high};
#endif
}

}  // namespace jitops::shared

#define JITOPS_PAIR_OPERATOR(sign, assignment, ...)                                  \
  template <class Pair, jitops::shared::EnableIf<jitops::shared::kIsPair<Pair>> = 0> \
  Pair operator sign(const Pair& a, const jitops::shared::Exactly<Pair>& b) {        \
    return __VA_ARGS__;                                                              \
  }                                                                                  \
  template <class Pair, jitops::shared::EnableIf<jitops::shared::kIsPair<Pair>> = 0> \
  Pair& operator assignment(Pair& a, const jitops::shared::Exactly<Pair>& b) {       \
    return a = __VA_ARGS__;                                                          \
  }
// As in CUDA, a comparison of pairs holds when it holds for both lanes.
#define JITOPS_PAIR_COMPARISON(sign)                                                 \
  template <class Pair, jitops::shared::EnableIf<jitops::shared::kIsPair<Pair>> = 0> \
  bool operator sign(const Pair& a, const jitops::shared::Exactly<Pair>& b) {        \
    return float{a.x} sign float{b.x} && float{a.y} sign float{b.y};                 \
  }

JITOPS_PAIR_OPERATOR(+, +=, jitops::shared::Arithmetic<Pair>::add(a, b))
JITOPS_PAIR_OPERATOR(-, -=, jitops::shared::Arithmetic<Pair>::subtract(a, b))
JITOPS_PAIR_OPERATOR(*, *=, jitops::shared::Arithmetic<Pair>::multiply(a, b))
JITOPS_PAIR_OPERATOR(/, /=, Pair(jitops::shared::divide(a.x, b.x), jitops::shared::divide(a.y, b.y)))
JITOPS_PAIR_COMPARISON(==)
JITOPS_PAIR_COMPARISON(!=)
JITOPS_PAIR_COMPARISON(<)
JITOPS_PAIR_COMPARISON(<=)
JITOPS_PAIR_COMPARISON(>)
JITOPS_PAIR_COMPARISON(>=)

template <class Pair, jitops::shared::EnableIf<jitops::shared::kIsPair<Pair>> = 0>
Pair operator-(const Pair& a) {
  return jitops::shared::reinterpret<Pair>(jitops::shared::reinterpret<uint32_t>(a) ^ 0x80008000U);
}

// clang-format off
#define JITOPS_HALF_CONVERSIONS(name, H, Pair)                                                                        \
  template <int = 0> float __##name##2float(H a) { return a; }                                                        \
  template <int = 0> H __float2##name(float a) { return a; }                                                          \
  template <int = 0> H __float2##name##_rn(float a) { return a; }                                                     \
  template <int = 0> H __double2##name(double a) { return a; }                                                        \
  template <int = 0> H __int2##name##_rn(int a) { return a; }                                                         \
  template <int = 0> short __##name##_as_short(H a) { return static_cast<short>(a.x); }                               \
  template <int = 0> uint16_t __##name##_as_ushort(H a) { return a.x; }                                               \
  template <int = 0> H __short_as_##name(short a) { return H##_raw{static_cast<uint16_t>(a)}; }                       \
  template <int = 0> H __ushort_as_##name(uint16_t a) { return H##_raw{a}; }                                          \
  template <int = 0> float2 __##name##22float2(Pair a) { return {a.x, a.y}; }                                         \
  template <int = 0> Pair __float22##name##2_rn(float2 a) { return jitops::shared::narrow_pair<Pair>(a.x, a.y); }     \
  template <int = 0> Pair __floats2##name##2_rn(float a, float b) { return jitops::shared::narrow_pair<Pair>(a, b); } \
  template <int = 0> Pair __float2##name##2_rn(float a) { return jitops::shared::narrow_pair<Pair>(a, a); }           \
  template <int = 0> Pair __halves2##name##2(H a, H b) { return {a, b}; }                                             \
  template <int = 0> Pair make_##name##2(H a, H b) { return {a, b}; }                                                 \
  template <int = 0> Pair __##name##2##name##2(H a) { return {a, a}; }                                                \
  template <int = 0> H __low2##name(Pair a) { return a.x; }                                                           \
  template <int = 0> H __high2##name(Pair a) { return a.y; }                                                          \
  template <int = 0> Pair __low2##name##2(Pair a) { return {a.x, a.x}; }                                              \
  template <int = 0> Pair __high2##name##2(Pair a) { return {a.y, a.y}; }                                             \
  template <int = 0> Pair __lows2##name##2(Pair a, Pair b) { return {a.x, b.x}; }                                     \
  template <int = 0> Pair __highs2##name##2(Pair a, Pair b) { return {a.y, b.y}; }                                    \
  template <int = 0> Pair __lowhigh2highlow(Pair a) { return {a.y, a.x}; }                                            \
  template <int = 0> float __low2float(Pair a) { return a.x; }                                                        \
  template <int = 0> float __high2float(Pair a) { return a.y; }
// clang-format on

JITOPS_HALF_CONVERSIONS(half, __half, __half2)
JITOPS_HALF_CONVERSIONS(bfloat16, __nv_bfloat16, __nv_bfloat162)
// NOLINTEND(*-identifier-naming, *-reserved-identifier, *-macro-parentheses, *-assign*)
