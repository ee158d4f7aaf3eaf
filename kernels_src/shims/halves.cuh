// The types of cuda_fp16.h and cuda_bf16.h, in device code.
#pragma once

#include "shims/cuda_half.h"
#include "shims/float16_memory.cuh"

// NOLINTBEGIN(*-macro-parentheses): the argument is an operator
#ifdef __CUDA_ARCH__
// The instruction saves widening both sides.
#define JITOPS_HALF_COMPARISON(name, sign, test)                                                                  \
  namespace jitops::shared {                                                                                      \
  template <class H>                                                                                              \
  bool name(H a, H b) {                                                                                           \
    if constexpr (!kIsSame<H, __half>) return static_cast<float>(a) sign static_cast<float>(b);                   \
    uint16_t holds;                                                                                               \
    asm("{.reg .pred p; setp." test ".f16 p, %1, %2; selp.u16 %0, 1, 0, p;}" : "=h"(holds) : "h"(a.x), "h"(b.x)); \
    return holds != 0;                                                                                            \
  }                                                                                                               \
  }                                                                                                               \
  template <class H>                                                                                              \
    requires jitops::shared::kIsSame<H, __half>                                                                   \
  bool operator sign(const H& a, const H& b) {                                                                    \
    return jitops::shared::name(a, b);                                                                            \
  }
#else
#define JITOPS_HALF_COMPARISON(name, sign, test) \
  namespace jitops::shared {                     \
  template <class H>                             \
  bool name(H a, H b) {                          \
    return float{a} sign float{b};               \
  }                                              \
  }
#endif

JITOPS_HALF_COMPARISON(holds_eq, ==, "eq")
JITOPS_HALF_COMPARISON(holds_neu, !=, "neu")
JITOPS_HALF_COMPARISON(holds_lt, <, "lt")
JITOPS_HALF_COMPARISON(holds_le, <=, "le")
JITOPS_HALF_COMPARISON(holds_gt, >, "gt")
JITOPS_HALF_COMPARISON(holds_ge, >=, "ge")
// NOLINTEND(*-macro-parentheses)
