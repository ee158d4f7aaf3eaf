// CUDA's integer intrinsics, and those that view a float's bits.
#pragma once

#include "shims/basics.h"

// NOLINTBEGIN(*-identifier-naming, *-reserved-identifier): the names are CUDA's
inline int __float_as_int(float value) { return __builtin_bit_cast(int, value); }
inline unsigned __float_as_uint(float value) { return __builtin_bit_cast(unsigned, value); }
inline float __int_as_float(int bits) { return __builtin_bit_cast(float, bits); }
inline float __uint_as_float(unsigned bits) { return __builtin_bit_cast(float, bits); }
inline long long __double_as_longlong(double value) { return __builtin_bit_cast(long long, value); }
inline double __longlong_as_double(long long bits) { return __builtin_bit_cast(double, bits); }
inline int __double2hiint(double value) { return static_cast<int>(__double_as_longlong(value) >> 32); }
inline int __double2loint(double value) { return static_cast<int>(__double_as_longlong(value)); }

namespace jitops::kernels::emulator {
inline uint64_t joined(unsigned low, unsigned high) { return (uint64_t{high} << 32) | low; }
}  // namespace jitops::kernels::emulator

inline double __hiloint2double(int high, int low) {
  return __builtin_bit_cast(double, jitops::kernels::emulator::joined(low, high));
}

inline int __popc(unsigned bits) { return __builtin_popcount(bits); }
inline int __popcll(unsigned long long bits) { return __builtin_popcountll(bits); }
inline int __ffs(int bits) { return __builtin_ffs(bits); }
inline int __ffsll(long long bits) { return __builtin_ffsll(bits); }
inline int __clz(int bits) { return bits == 0 ? 32 : __builtin_clz(bits); }
inline int __clzll(long long bits) { return bits == 0 ? 64 : __builtin_clzll(bits); }

inline unsigned long long __brevll(unsigned long long bits) {
  unsigned long long reversed = 0;
  for (int bit = 0; bit < 64; ++bit) reversed |= ((bits >> bit) & 1) << (63 - bit);
  return reversed;
}
inline unsigned __brev(unsigned bits) { return __brevll(bits) >> 32; }

inline unsigned short __nv_bswap16(unsigned short bytes) { return __builtin_bswap16(bytes); }
inline unsigned __nv_bswap32(unsigned bytes) { return __builtin_bswap32(bytes); }
inline unsigned long long __nv_bswap64(unsigned long long bytes) { return __builtin_bswap64(bytes); }

inline unsigned __fns(unsigned bits, unsigned base, int offset) {
  if (offset == 0) return ((bits >> base) & 1) != 0 ? base : ~0U;
  const int step = offset > 0 ? 1 : -1;
  for (unsigned place = base; place < 32; place += step) {
    if (((bits >> place) & 1) == 0) continue;
    offset -= step;
    if (offset == 0) return place;
  }
  return ~0U;
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selectors) {
  const uint64_t bytes = jitops::kernels::emulator::joined(low, high);
  unsigned result = 0;
  for (int byte = 0; byte < 4; ++byte) result |= ((bytes >> (8 * ((selectors >> (4 * byte)) & 7))) & 255) << (8 * byte);
  return result;
}

inline unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
  return (jitops::kernels::emulator::joined(low, high) << (shift < 32 ? shift : 32)) >> 32;
}
inline unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
  return jitops::kernels::emulator::joined(low, high) >> (shift < 32 ? shift : 32);
}
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return __funnelshift_lc(low, high, shift & 31);
}
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return __funnelshift_rc(low, high, shift & 31);
}

inline int __mulhi(int a, int b) { return static_cast<int>((int64_t{a} * b) >> 32); }
inline unsigned __umulhi(unsigned a, unsigned b) { return (uint64_t{a} * b) >> 32; }
inline long long __mul64hi(long long a, long long b) { return static_cast<long long>((__int128_t{a} * b) >> 64); }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) { return (__uint128_t{a} * b) >> 64; }
inline int __mul24(int a, int b) { return static_cast<int>(int64_t{(a << 8) >> 8} * ((b << 8) >> 8)); }
inline unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
inline int __hadd(int a, int b) { return static_cast<int>((int64_t{a} + b) >> 1); }
inline int __rhadd(int a, int b) { return static_cast<int>((int64_t{a} + b + 1) >> 1); }
inline unsigned __uhadd(unsigned a, unsigned b) { return (uint64_t{a} + b) >> 1; }
inline unsigned __urhadd(unsigned a, unsigned b) { return (uint64_t{a} + b + 1) >> 1; }
inline unsigned __sad(int a, int b, unsigned sum) { return a < b ? sum + b - a : sum + a - b; }
inline unsigned __usad(unsigned a, unsigned b, unsigned sum) { return a < b ? sum + b - a : sum + a - b; }
// NOLINTEND(*-identifier-naming, *-reserved-identifier)
