// The four float types. The 16-bit ones are storage only: arithmetic is float32 or wider.
#pragma once

#include "common/basics.cuh"

namespace jitops::kernels {

struct Half {
  uint16 bits;
};

struct BFloat16 {
  uint16 bits;
};

// The type that arithmetic on T uses.
template <class T>
using Wide = Choose<sizeof(T) == 8, double, float>;

inline float widen(float value) { return value; }
inline double widen(double value) { return value; }
inline float widen(BFloat16 value) { return bit_cast<float>(uint32{value.bits} << 16); }

inline float widen(Half value) {
#ifdef __CUDA_ARCH__
  float wide;
  asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(value.bits));
  return wide;
#else
  const uint32 sign = (value.bits & 0x8000U) << 16;
  const uint32 magnitude = value.bits & 0x7fffU;
  if (magnitude >= 0x7c00) return bit_cast<float>(sign | 0x7f800000U | (magnitude << 13));
  if (magnitude >= 0x0400) return bit_cast<float>(sign | ((magnitude << 13) + ((127 - 15) << 23)));
  return bit_cast<float>(sign | bit_cast<uint32>(static_cast<float>(magnitude) * 0x1p-24F));
#endif
}

// Drops the low bits, rounding to nearest with ties to even.
inline uint32 round_off(uint32 bits, int dropped) {
  return (bits + (1U << (dropped - 1)) - 1 + ((bits >> dropped) & 1)) >> dropped;
}

template <class T>
T narrow(Wide<T> value) {
  return value;
}

template <>
inline Half narrow<Half>(float value) {
#ifdef __CUDA_ARCH__
  Half half;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half.bits) : "f"(value));
  return half;
#else
  const uint32 sign = (bit_cast<uint32>(value) >> 16) & 0x8000U;
  const uint32 magnitude = bit_cast<uint32>(value) & 0x7fffffffU;
  if (is_nan(value)) return {0x7fff};
  // Adding a half leaves a subnormal's ten bits, correctly rounded, at the bottom of the sum.
  const uint32 bits = bit_cast<float>(magnitude) < 0x1p-14F
                          ? bit_cast<uint32>(bit_cast<float>(magnitude) + 0.5F) & 0x7ffU
                          : smaller(round_off(magnitude - ((127 - 15) << 23), 13), 0x7c00U);
  return {static_cast<uint16>(sign | bits)};
#endif
}

template <>
inline BFloat16 narrow<BFloat16>(float value) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  BFloat16 rounded;
  asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(rounded.bits) : "f"(value));
  return rounded;
#else
  return {static_cast<uint16>(is_nan(value) ? 0x7fff : round_off(bit_cast<uint32>(value), 16))};
#endif
}

}  // namespace jitops::kernels
