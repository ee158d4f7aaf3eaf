// __dp4a and __dp2a, which NVRTC 12.0 declares and does not define.
#pragma once

#include "shims/cuda.cuh"

// NOLINTBEGIN(*-identifier-naming, *-reserved-identifier, *-macro-parentheses): the names are CUDA's
#define __dp4a jitops_dp4a
#define __dp2a_lo jitops_dp2a_lo
#define __dp2a_hi jitops_dp2a_hi

// clang-format off
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 610
#define JITOPS_DOT_BODY(text, A, B, ...) asm(text " %0, %1, %2, %0;" : "+r"(sum) : "r"(left), "r"(right))
#else
#define JITOPS_DOT_BODY(text, A, B, ...)                 \
  const auto a = jitops::shared::reinterpret<A>(left);   \
  const auto b = jitops::shared::reinterpret<B>(right);  \
  sum += __VA_ARGS__
#endif
#define JITOPS_DOT_PRODUCT(name, text, Word, A, B, ...)                                                  \
  template <int = 0> Word name(Word left, Word right, Word sum) {                                        \
    JITOPS_DOT_BODY(text, A, B, __VA_ARGS__);                                                            \
    return sum;                                                                                          \
  }                                                                                                      \
  template <int = 0> Word name(A a, B b, Word sum) {                                                     \
    return name(jitops::shared::reinterpret<Word>(a), jitops::shared::reinterpret<Word>(b), sum);        \
  }
#define JITOPS_DOT_PRODUCTS(types, Word, Shorts, Bytes)                                                            \
  JITOPS_DOT_PRODUCT(__dp4a, "dp4a" types, Word, Bytes, Bytes, a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w)      \
  JITOPS_DOT_PRODUCT(__dp2a_lo, "dp2a.lo" types, Word, Shorts, Bytes, a.x * b.x + a.y * b.y)                       \
  JITOPS_DOT_PRODUCT(__dp2a_hi, "dp2a.hi" types, Word, Shorts, Bytes, a.x * b.z + a.y * b.w)

JITOPS_DOT_PRODUCTS(".s32.s32", int, short2, char4)
JITOPS_DOT_PRODUCTS(".u32.u32", unsigned, ushort2, uchar4)
// clang-format on
// NOLINTEND(*-identifier-naming, *-reserved-identifier, *-macro-parentheses)
