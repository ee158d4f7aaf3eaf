// The basics of cuda_fp16.h and cuda_bf16.h. Arithmetic is done in float, and rounded after each operation.
#pragma once

#include "shims/std.cuh"

namespace jitops::kernels {

// Storage is Half or BFloat16. CUDA's types and torch's must be distinct, since people overload on both.
template <class Storage, bool kIsTorchs = false>
struct Float16 {
  uint16 x;

  Float16() = default;

  template <Numeric Number>
    requires(kIsTorchs || !std::is_same_v<Number, Float16<Storage, true>>)
  Float16(Number value) : x(narrow<Storage>(static_cast<float>(value)).bits) {}

  operator float() const { return widen(Storage{x}); }
  operator Float16<Storage, !kIsTorchs>() const
    requires kIsTorchs
  {
    return bit_cast<Float16<Storage>>(x);
  }
  Float16 operator-() const { return -float{*this}; }
};

template <class T>
inline constexpr bool kIsFloat16 = false;
template <class Storage, bool kIsTorchs>
inline constexpr bool kIsFloat16<Float16<Storage, kIsTorchs>> = true;

template <class Storage, bool kIsTorchs>
inline constexpr ParameterCode kCodeOf<Float16<Storage, kIsTorchs>> = {
    ParameterCode::scalar, std::is_same_v<Storage, Half> ? ParameterCode::floating : ParameterCode::bfloat, 2};

// A half stays one beside its own kind or an integer. Beside a float, the built-in operators take over.
template <class A, class B>
concept StaysHalf = (kIsFloat16<A> && (std::is_same_v<A, B> || Integer<B>)) || (Integer<A> && kIsFloat16<B>);

template <class Item>
struct alignas(4) Float16Pair {
  Item x, y;
};

// NOLINTBEGIN(*-macro-parentheses): the argument is an operator
#define JITOPS_HALF_OPERATOR(sign)                                                        \
  template <class A, class B>                                                             \
    requires StaysHalf<A, B>                                                              \
  Choose<kIsFloat16<A>, A, B> operator sign(A a, B b) {                                   \
    return static_cast<float>(a) sign static_cast<float>(b);                              \
  }                                                                                       \
  template <class Storage, bool kIsTorchs, Numeric B>                                     \
  Float16<Storage, kIsTorchs>& operator sign## = (Float16<Storage, kIsTorchs> & a, B b) { \
    return a = static_cast<float>(a) sign static_cast<float>(b);                          \
  }                                                                                       \
  template <class Item>                                                                   \
  Float16Pair<Item>& operator sign## = (Float16Pair<Item> & a, Float16Pair<Item> b) {     \
    return a = {a.x sign b.x, a.y sign b.y};                                              \
  }                                                                                       \
  template <class Item>                                                                   \
  Float16Pair<Item> operator sign(Float16Pair<Item> a, Float16Pair<Item> b) {             \
    return {a.x sign b.x, a.y sign b.y};                                                  \
  }

// NOLINTEND(*-macro-parentheses)

JITOPS_HALF_OPERATOR(+)
JITOPS_HALF_OPERATOR(-)
JITOPS_HALF_OPERATOR(*)
JITOPS_HALF_OPERATOR(/)

}  // namespace jitops::kernels

// NOLINTBEGIN(*-identifier-naming, *-reserved-identifier, *-macro-parentheses): the names are CUDA's
using __half = jitops::kernels::Float16<jitops::kernels::Half>;
using __nv_bfloat16 = jitops::kernels::Float16<jitops::kernels::BFloat16>;
using __half2 = jitops::kernels::Float16Pair<__half>;
using __nv_bfloat162 = jitops::kernels::Float16Pair<__nv_bfloat16>;
using half = __half;
using half2 = __half2;
using nv_bfloat16 = __nv_bfloat16;
using nv_bfloat162 = __nv_bfloat162;

#define JITOPS_HALF_FUNCTIONS(name, H, Pair)                                                \
  inline float __##name##2float(H a) { return a; }                                          \
  inline H __float2##name(float a) { return a; }                                            \
  inline H __float2##name##_rn(float a) { return a; }                                       \
  inline H __int2##name##_rn(int a) { return a; }                                           \
  inline unsigned short __##name##_as_ushort(H a) { return a.x; }                           \
  inline H __ushort_as_##name(unsigned short a) { return jitops::kernels::bit_cast<H>(a); } \
  inline float2 __##name##22float2(Pair a) { return {a.x, a.y}; }                           \
  inline Pair __float22##name##2_rn(float2 a) { return {a.x, a.y}; }                        \
  inline Pair __floats2##name##2_rn(float a, float b) { return {a, b}; }                    \
  inline Pair __float2##name##2_rn(float a) { return {a, a}; }                              \
  inline Pair __halves2##name##2(H a, H b) { return {a, b}; }                               \
  inline Pair __##name##2##name##2(H a) { return {a, a}; }                                  \
  inline Pair make_##name##2(H a, H b) { return {a, b}; }                                   \
  inline H __low2##name(Pair a) { return a.x; }                                             \
  inline H __high2##name(Pair a) { return a.y; }                                            \
  inline float __low2float(Pair a) { return a.x; }                                          \
  inline float __high2float(Pair a) { return a.y; }                                         \
  inline H __hadd(H a, H b) { return a + b; }                                               \
  inline H __hsub(H a, H b) { return a - b; }                                               \
  inline H __hmul(H a, H b) { return a * b; }                                               \
  inline H __hdiv(H a, H b) { return a / b; }                                               \
  inline H __hneg(H a) { return -a; }                                                       \
  inline H __habs(H a) { return fabsf(a); }                                                 \
  inline H __hmin(H a, H b) { return fminf(a, b); }                                         \
  inline H __hmax(H a, H b) { return fmaxf(a, b); }                                         \
  inline H __hfma(H a, H b, H c) { return fmaf(a, b, c); }                                  \
  inline H hexp(H a) { return expf(a); }                                                    \
  inline H hlog(H a) { return logf(a); }                                                    \
  inline H hsqrt(H a) { return sqrtf(a); }                                                  \
  inline bool __heq(H a, H b) { return a == b; }                                            \
  inline bool __hlt(H a, H b) { return a < b; }                                             \
  inline bool __hle(H a, H b) { return a <= b; }                                            \
  inline bool __hgt(H a, H b) { return a > b; }                                             \
  inline bool __hge(H a, H b) { return a >= b; }                                            \
  inline bool __hisnan(H a) { return isnan(float{a}); }                                     \
  inline Pair __hadd2(Pair a, Pair b) { return a + b; }                                     \
  inline Pair __hsub2(Pair a, Pair b) { return a - b; }                                     \
  inline Pair __hmul2(Pair a, Pair b) { return a * b; }                                     \
  inline Pair __hfma2(Pair a, Pair b, Pair c) { return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)}; }

JITOPS_HALF_FUNCTIONS(half, __half, __half2)
JITOPS_HALF_FUNCTIONS(bfloat16, __nv_bfloat16, __nv_bfloat162)

template <class Storage, bool kIsTorchs>
auto __ldg(const jitops::kernels::Float16<Storage, kIsTorchs>* address) {
  return *address;
}

#ifdef __CUDA_ARCH__
#define JITOPS_HALF_SHUFFLE(name)                                                                           \
  template <class Storage, bool kIsTorchs>                                                                  \
  auto name(unsigned lanes, jitops::kernels::Float16<Storage, kIsTorchs> value, int lane, int width = 32) { \
    value.x = name(lanes, unsigned{value.x}, lane, width);                                                  \
    return value;                                                                                           \
  }

JITOPS_HALF_SHUFFLE(__shfl_sync)
JITOPS_HALF_SHUFFLE(__shfl_up_sync)
JITOPS_HALF_SHUFFLE(__shfl_down_sync)
JITOPS_HALF_SHUFFLE(__shfl_xor_sync)
#endif

template <class Storage, bool kIsTorchs>
auto atomicAdd(jitops::kernels::Float16<Storage, kIsTorchs>* address,
               decltype(jitops::kernels::Float16<Storage, kIsTorchs>()) value) {
  using jitops::kernels::bit_cast;
  using Value = decltype(value);
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 700
  if constexpr (std::is_same_v<Storage, jitops::kernels::Half>) {
    Value old;
    asm volatile("atom.add.noftz.f16 %0, [%1], %2;" : "=h"(old.x) : "l"(address), "h"(value.x) : "memory");
    return old;
  }
#endif
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700
  using Word = unsigned;  // the narrowest that these GPUs can swap
#else
  using Word = unsigned short;
#endif
  const size_t within = reinterpret_cast<size_t>(address) % sizeof(Word);
  Word* word = reinterpret_cast<Word*>(reinterpret_cast<char*>(address) - within);
  for (Word seen = *word;;) {
    const auto old = bit_cast<Value>(static_cast<unsigned short>(seen >> (8 * within)));
    const Word changed = seen ^ (static_cast<Word>(old.x ^ (old + value).x) << (8 * within));
    const Word found = atomicCAS(word, seen, changed);
    if (found == seen) return old;
    seen = found;
  }
}

template <class Item>
jitops::kernels::Float16Pair<Item> atomicAdd(jitops::kernels::Float16Pair<Item>* address,
                                             decltype(jitops::kernels::Float16Pair<Item>()) value) {
  return {atomicAdd(&address->x, value.x), atomicAdd(&address->y, value.y)};
}
// NOLINTEND(*-identifier-naming, *-reserved-identifier, *-macro-parentheses)
