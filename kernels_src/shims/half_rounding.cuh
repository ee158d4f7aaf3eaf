// The conversions of cuda_fp16.h and cuda_bf16.h that name a rounding mode.
#pragma once

#include "emulator/rounding.cuh"
#include "shims/halves.cuh"

namespace jitops::shared {

// The nearest number that is not beyond `value` in the given direction, which is 1 or -1.
template <class H>
H not_beyond(float value, float direction) {
  H nearest = value;
  if (float{nearest} * direction > value * direction) nearest.x += (value < 0) == (direction < 0) ? -1 : 1;
  return nearest;
}

}  // namespace jitops::shared

// NOLINTBEGIN(*-identifier-naming, *-reserved-identifier, *-macro-parentheses): the names are CUDA's
// clang-format off
#define JITOPS_HALF_TO_INTEGERS(name, H, mode)                                                                         \
  template <int = 0> int __##name##2int_##mode(H a) { return __float2int_##mode(a); }                                  \
  template <int = 0> unsigned __##name##2uint_##mode(H a) { return __float2uint_##mode(a); }                           \
  template <int = 0> long long __##name##2ll_##mode(H a) { return __float2ll_##mode(a); }                              \
  template <int = 0> unsigned long long __##name##2ull_##mode(H a) { return __float2ull_##mode(a); }                   \
  template <int = 0>                                                                                                   \
  short __##name##2short_##mode(H a) { return min(max(__float2int_##mode(a), SHRT_MIN), SHRT_MAX); }                   \
  template <int = 0> ushort __##name##2ushort_##mode(H a) { return min(__float2uint_##mode(a), 0xffffU); }

// Two roundings in one direction give what one would.
#define JITOPS_HALF_DIRECTED(name, H, mode, direction)                                                                 \
  JITOPS_HALF_TO_INTEGERS(name, H, mode)                                                                               \
  template <int = 0> H __float2##name##_##mode(float a) { return jitops::shared::not_beyond<H>(a, direction); }        \
  template <int = 0> H __short2##name##_##mode(short a) { return __float2##name##_##mode(a); }                         \
  template <int = 0> H __ushort2##name##_##mode(ushort a) { return __float2##name##_##mode(a); }                       \
  template <int = 0> H __int2##name##_##mode(int a) { return __float2##name##_##mode(__int2float_##mode(a)); }         \
  template <int = 0> H __uint2##name##_##mode(unsigned a) { return __float2##name##_##mode(__uint2float_##mode(a)); }  \
  template <int = 0> H __ll2##name##_##mode(long long a) { return __float2##name##_##mode(__ll2float_##mode(a)); }     \
  template <int = 0>                                                                                                   \
  H __ull2##name##_##mode(unsigned long long a) { return __float2##name##_##mode(__ull2float_##mode(a)); }

#define JITOPS_HALF_ROUNDINGS(name, H)                                                                                 \
  JITOPS_HALF_TO_INTEGERS(name, H, rn)                                                                                 \
  JITOPS_HALF_DIRECTED(name, H, rz, a < 0 ? -1.0F : 1.0F)                                                              \
  JITOPS_HALF_DIRECTED(name, H, rd, 1.0F)                                                                              \
  JITOPS_HALF_DIRECTED(name, H, ru, -1.0F)                                                                             \
  template <int = 0> H __short2##name##_rn(short a) { return static_cast<float>(a); }                                  \
  template <int = 0> H __ushort2##name##_rn(ushort a) { return static_cast<float>(a); }                                \
  template <int = 0> H __uint2##name##_rn(unsigned a) { return a; }                                                    \
  template <int = 0> H __ll2##name##_rn(long long a) { return a; }                                                     \
  template <int = 0> H __ull2##name##_rn(unsigned long long a) { return a; }                                           \
  template <int = 0> int8_t __##name##2char_rz(H a) { return min(max(__float2int_rz(a), INT8_MIN), INT8_MAX); }        \
  template <int = 0> uint8_t __##name##2uchar_rz(H a) { return min(__float2uint_rz(a), 0xffU); }

JITOPS_HALF_ROUNDINGS(half, __half)
JITOPS_HALF_ROUNDINGS(bfloat16, __nv_bfloat16)
// clang-format on
// NOLINTEND(*-identifier-naming, *-reserved-identifier, *-macro-parentheses)
