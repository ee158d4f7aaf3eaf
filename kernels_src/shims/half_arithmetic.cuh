// The arithmetic and comparison functions of cuda_fp16.h and cuda_bf16.h.
#pragma once

#include "shims/halves.cuh"

// NOLINTBEGIN(*-identifier-naming, *-reserved-identifier, *-macro-parentheses): the names are CUDA's
// clang-format off
// Returns the instruction's result, if T is the given type and the GPU is new enough.
#ifdef __CUDA_ARCH__
#define JITOPS_TRY(Type, kind, arch, text)                                                                      \
  if constexpr (kIsSame<T, Type> && __CUDA_ARCH__ >= arch) {                                                    \
    BitsOf<T> result;                                                                                           \
    asm(text : "=" kind(result)                                                                                 \
        : kind(reinterpret<BitsOf<T>>(a)), kind(reinterpret<BitsOf<T>>(b)), kind(reinterpret<BitsOf<T>>(c)));   \
    return reinterpret<T>(result);                                                                              \
  } else
#else
#define JITOPS_TRY(Type, kind, arch, text)
#endif

// One instruction for all four types, where the GPU has it, and otherwise an expression for a single lane.
#define JITOPS_HALF_INSTRUCTION(name, half_arch, bfloat_arch, text, operands, ...)                              \
  template <class T> T name(T a, T b, [[maybe_unused]] T c = {}) {                                              \
    JITOPS_TRY(__half, "h", half_arch, text ".f16 " operands)                                                   \
    JITOPS_TRY(__half2, "r", half_arch, text ".f16x2 " operands)                                                \
    JITOPS_TRY(__nv_bfloat16, "h", bfloat_arch, text ".bf16 " operands)                                         \
    JITOPS_TRY(__nv_bfloat162, "r", bfloat_arch, text ".bf16x2 " operands)                                      \
    if constexpr (kIsPair<T>) { return {name(a.x, b.x, c.x), name(a.y, b.y, c.y)}; }                            \
    else { return __VA_ARGS__; }                                                                                \
  }

// All ones in each lane for which the test holds.
#define JITOPS_HALF_MASK(test)                                                                                  \
  template <class T> T mask_##test(T a, T b, [[maybe_unused]] T c = {}) {                                       \
    JITOPS_TRY(__half2, "r", 530, "set." #test ".u32.f16x2 %0, %1, %2;")                                        \
    JITOPS_TRY(__nv_bfloat162, "r", 900, "set." #test ".u32.bf16x2 %0, %1, %2;")                                \
    { return reinterpret<T>((holds_##test(a.x, b.x) ? 0xffffU : 0U) | (holds_##test(a.y, b.y) ? ~0xffffU : 0U)); } \
  }

namespace jitops::shared {

// Rounds to odd first, so that the result is as if rounded once.
template <class H>
H fuse(float a, float b, float c) {
#ifdef __CUDA_ARCH__
  const float down = __fmaf_rd(a, b, c), up = __fmaf_ru(a, b, c);
  return (__float_as_uint(down) & 1) != 0 ? down : up;
#else
  // The product is exact, and `lost` is exactly what the sum drops.
  const double product = double{a} * b;
  const double sum = product + c;
  const double lost = fabs(product) < fabs(c) ? product - (sum - c) : c - (sum - product);
  const bool is_settled = lost == 0 || !isfinite(sum) || (__double_as_longlong(sum) & 1) != 0;
  return is_settled ? sum : nextafter(sum, lost * HUGE_VAL);
#endif
}

template <class H> H extreme(H a, H b, bool takes_first) {
  return takes_first || isnan(float{b}) ? a : b;
}
template <class H> H or_nan(H a, H b, H result) { return isnan(float{a}) || isnan(float{b}) ? H(NAN) : result; }

JITOPS_HALF_INSTRUCTION(fused, 530, 800, "fma.rn", "%0, %1, %2, %3;", fuse<T>(a, b, c))
JITOPS_HALF_INSTRUCTION(fused_relu, 800, 800, "fma.rn.relu", "%0, %1, %2, %3;",
                        fused(a, b, c) < 0.0F ? T(0.0F) : fused(a, b, c))
JITOPS_HALF_INSTRUCTION(unfused_add, 530, 900, "add.rn", "%0, %1, %2;", float{a} + float{b})
JITOPS_HALF_INSTRUCTION(unfused_subtract, 530, 900, "sub.rn", "%0, %1, %2;", float{a} - float{b})
JITOPS_HALF_INSTRUCTION(unfused_multiply, 530, 900, "mul.rn", "%0, %1, %2;", float{a} * float{b})
JITOPS_HALF_INSTRUCTION(least, 800, 800, "min", "%0, %1, %2;",
                        extreme(a, b, float{a} < float{b} || (float{a} == float{b} && a.x > b.x)))
JITOPS_HALF_INSTRUCTION(greatest, 800, 800, "max", "%0, %1, %2;",
                        extreme(a, b, float{a} > float{b} || (float{a} == float{b} && a.x < b.x)))
JITOPS_HALF_INSTRUCTION(least_or_nan, 800, 800, "min.NaN", "%0, %1, %2;", or_nan(a, b, least(a, b)))
JITOPS_HALF_INSTRUCTION(greatest_or_nan, 800, 800, "max.NaN", "%0, %1, %2;", or_nan(a, b, greatest(a, b)))

template <class T> T saturated(T a) {
  if constexpr (kIsPair<T>) return T(saturated(a.x), saturated(a.y));
  else return __saturatef(a);
}

// A final u means that a NaN passes the test.
template <class H> bool holds_ne(H a, H b) { return holds_lt(a, b) || holds_gt(a, b); }
template <class H> bool holds_equ(H a, H b) { return !holds_ne(a, b); }
template <class H> bool holds_ltu(H a, H b) { return !holds_ge(a, b); }
template <class H> bool holds_leu(H a, H b) { return !holds_gt(a, b); }
template <class H> bool holds_gtu(H a, H b) { return !holds_le(a, b); }
template <class H> bool holds_geu(H a, H b) { return !holds_lt(a, b); }

JITOPS_HALF_MASK(eq) JITOPS_HALF_MASK(ne) JITOPS_HALF_MASK(lt) JITOPS_HALF_MASK(le) JITOPS_HALF_MASK(gt)
JITOPS_HALF_MASK(ge) JITOPS_HALF_MASK(equ) JITOPS_HALF_MASK(neu) JITOPS_HALF_MASK(ltu) JITOPS_HALF_MASK(leu)
JITOPS_HALF_MASK(gtu) JITOPS_HALF_MASK(geu)

}  // namespace jitops::shared

#define JITOPS_HALF_ARITHMETIC(T, two, magnitudes)                                                                     \
  template <int = 0> T __hadd##two(T a, T b) { return jitops::shared::Arithmetic<T>::add(a, b); }                      \
  template <int = 0> T __hsub##two(T a, T b) { return jitops::shared::Arithmetic<T>::subtract(a, b); }                 \
  template <int = 0> T __hmul##two(T a, T b) { return jitops::shared::Arithmetic<T>::multiply(a, b); }                 \
  JITOPS_OF_TWO(T, __hadd##two##_rn, unfused_add(a, b))                                                                \
  JITOPS_OF_TWO(T, __hsub##two##_rn, unfused_subtract(a, b))                                                           \
  JITOPS_OF_TWO(T, __hmul##two##_rn, unfused_multiply(a, b))                                                           \
  JITOPS_OF_TWO(T, __hadd##two##_sat, saturated(__hadd##two(a, b)))                                                    \
  JITOPS_OF_TWO(T, __hsub##two##_sat, saturated(__hsub##two(a, b)))                                                    \
  JITOPS_OF_TWO(T, __hmul##two##_sat, saturated(__hmul##two(a, b)))                                                    \
  JITOPS_OF_TWO(T, __hmin##two, least(a, b))                                                                           \
  JITOPS_OF_TWO(T, __hmax##two, greatest(a, b))                                                                        \
  JITOPS_OF_TWO(T, __hmin##two##_nan, least_or_nan(a, b))                                                              \
  JITOPS_OF_TWO(T, __hmax##two##_nan, greatest_or_nan(a, b))                                                           \
  template <int = 0> T __hfma##two(T a, T b, T c) { return jitops::shared::fused(a, b, c); }                           \
  template <int = 0> T __hfma##two##_relu(T a, T b, T c) { return jitops::shared::fused_relu(a, b, c); }               \
  template <int = 0> T __hfma##two##_sat(T a, T b, T c) { return jitops::shared::saturated(__hfma##two(a, b, c)); }    \
  JITOPS_OF_BITS(T, __habs##two, & magnitudes)                                                                         \
  JITOPS_OF_BITS(T, __hneg##two, ^ ~magnitudes)
#define JITOPS_OF_TWO(T, name, call) template <int = 0> T name(T a, T b) { return jitops::shared::call; }
#define JITOPS_OF_BITS(T, name, change)                                                                                \
  template <int = 0> T name(T a) {                                                                                     \
    using namespace jitops::shared;                                                                                    \
    return reinterpret<T>(static_cast<BitsOf<T>>(reinterpret<BitsOf<T>>(a) change));                                   \
  }

#define JITOPS_HALF_COMPARISONS(H, Pair, ones, test, u)                                                                \
  template <int = 0> bool __h##test##u(H a, H b) { return jitops::shared::holds_##test##u(a, b); }                     \
  template <int = 0> unsigned __h##test##u##2_mask(Pair a, Pair b) {                                                   \
    return jitops::shared::reinterpret<unsigned>(jitops::shared::mask_##test##u(a, b));                                \
  }                                                                                                                    \
  template <int = 0> bool __hb##test##u##2(Pair a, Pair b) { return __h##test##u##2_mask(a, b) == ~0U; }               \
  JITOPS_OF_TWO(Pair, __h##test##u##2, reinterpret<Pair>(__h##test##u##2_mask(a, b) & ones))
#define JITOPS_BOTH_ORDERS(...) JITOPS_HALF_COMPARISONS(__VA_ARGS__, ) JITOPS_HALF_COMPARISONS(__VA_ARGS__, u)

#define JITOPS_HALF_FUNCTIONS(H, Pair, ones)                                                                           \
  JITOPS_HALF_ARITHMETIC(H, , 0x7fffU)                                                                                 \
  JITOPS_HALF_ARITHMETIC(Pair, 2, 0x7fff7fffU)                                                                         \
  JITOPS_BOTH_ORDERS(H, Pair, ones, eq) JITOPS_BOTH_ORDERS(H, Pair, ones, ne) JITOPS_BOTH_ORDERS(H, Pair, ones, lt)    \
  JITOPS_BOTH_ORDERS(H, Pair, ones, le) JITOPS_BOTH_ORDERS(H, Pair, ones, gt) JITOPS_BOTH_ORDERS(H, Pair, ones, ge)    \
  JITOPS_OF_TWO(H, __hdiv, divide(a, b))                                                                               \
  template <int = 0> Pair __h2div(Pair a, Pair b) { return {__hdiv(a.x, b.x), __hdiv(a.y, b.y)}; }                     \
  template <int = 0> bool __hisnan(H a) { return __hneu(a, a); }                                                       \
  template <int = 0> Pair __hisnan2(Pair a) { return __hneu2(a, a); }                                                  \
  template <int = 0> int __hisinf(H a) { return int{float{a} == INFINITY} - int{float{a} == -INFINITY}; }              \
  template <int = 0> Pair __hcmadd(Pair a, Pair b, Pair c) {                                                           \
    return {__hfma(__hneg(a.y), b.y, __hfma(a.x, b.x, c.x)), __hfma(a.y, b.x, __hfma(a.x, b.y, c.y))};                 \
  }

JITOPS_HALF_FUNCTIONS(__half, __half2, 0x3c003c00U)
JITOPS_HALF_FUNCTIONS(__nv_bfloat16, __nv_bfloat162, 0x3f803f80U)
// clang-format on
// NOLINTEND(*-identifier-naming, *-reserved-identifier, *-macro-parentheses)
