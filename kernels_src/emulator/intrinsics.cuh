// The rest of CUDA's keywords, types and intrinsics that users' kernels may need from a host compiler.
#pragma once

#include "emulator/builtins.cuh"

// NOLINTBEGIN(*-identifier-naming, *-reserved-identifier, *-macro-parentheses): the names are C's and CUDA's
#define __CUDACC__
#define __host__
#define __constant__
#define __grid_constant__
#define __forceinline__ inline
#define __noinline__
#define __align__(bytes) __attribute__((aligned(bytes)))
#define assert(condition) \
  ((condition) ? void() : ::jitops::kernels::emulator::machine->trap("an assertion failed: " #condition))

using size_t = unsigned long;
extern "C" int printf(const char* format, ...);
extern "C" void* memcpy(void* to, const void* from, size_t bytes) noexcept;
extern "C" void* memset(void* to, int value, size_t bytes) noexcept;

inline constexpr int warpSize = 32;

#define JITOPS_DECLARE_VECTORS(name, T)                                          \
  struct alignas(2 * sizeof(T)) name##2 { T x, y; };                             \
  struct name##3 { T x, y, z; };                                                 \
  struct alignas(sizeof(T) == 8 ? 16 : 4 * sizeof(T)) name##4 { T x, y, z, w; }; \
  inline name##2 make_##name##2(T x, T y) { return {x, y}; }                     \
  inline name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }             \
  inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }

JITOPS_DECLARE_VECTORS(char, signed char)
JITOPS_DECLARE_VECTORS(uchar, unsigned char)
JITOPS_DECLARE_VECTORS(short, short)
JITOPS_DECLARE_VECTORS(ushort, unsigned short)
JITOPS_DECLARE_VECTORS(int, int)
JITOPS_DECLARE_VECTORS(uint, unsigned)
JITOPS_DECLARE_VECTORS(long, long)
JITOPS_DECLARE_VECTORS(float, float)
JITOPS_DECLARE_VECTORS(double, double)

struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned along_x = 1, unsigned along_y = 1, unsigned along_z = 1)
      : x(along_x), y(along_y), z(along_z) {}
};

inline void __trap() { jitops::kernels::emulator::machine->trap("the kernel called __trap()"); }
inline void __threadfence_block() {}
inline void __threadfence_system() {}
inline bool __any_sync(unsigned lanes, bool vote) { return __ballot_sync(lanes, vote) != 0; }
inline bool __all_sync(unsigned lanes, bool vote) { return __ballot_sync(lanes, !vote) == 0; }

inline int __syncthreads_count(bool vote) {
  static int votes;
  votes = 0;
  __syncthreads();
  votes += vote ? 1 : 0;
  __syncthreads();
  const int total = votes;
  __syncthreads();
  return total;
}
inline bool __syncthreads_or(bool vote) { return __syncthreads_count(vote) > 0; }
inline bool __syncthreads_and(bool vote) { return __syncthreads_count(!vote) == 0; }

inline int __popc(unsigned bits) { return __builtin_popcount(bits); }
inline int __popcll(unsigned long long bits) { return __builtin_popcountll(bits); }
inline int __ffs(int bits) { return __builtin_ffs(bits); }
inline int __ffsll(long long bits) { return __builtin_ffsll(bits); }
inline int __clz(int bits) { return bits == 0 ? 32 : __builtin_clz(bits); }
inline unsigned __umulhi(unsigned a, unsigned b) { return static_cast<unsigned>((size_t{a} * b) >> 32); }
inline int __float_as_int(float value) { return __builtin_bit_cast(int, value); }
inline unsigned __float_as_uint(float value) { return __builtin_bit_cast(unsigned, value); }
inline float __int_as_float(int bits) { return __builtin_bit_cast(float, bits); }
inline float __uint_as_float(unsigned bits) { return __builtin_bit_cast(float, bits); }
inline long long __double_as_longlong(double value) { return __builtin_bit_cast(long long, value); }
inline double __longlong_as_double(long long bits) { return __builtin_bit_cast(double, bits); }

template <class T>
T __ldg(const T* address) {
  return *address;
}

#define JITOPS_DECLARE_ATOMIC(name, result) \
  template <class T>                        \
  T name(T* address, decltype(T()) value) { \
    const T old = *address;                 \
    return atomicExch(address, result);     \
  }

JITOPS_DECLARE_ATOMIC(atomicSub, old - value)
JITOPS_DECLARE_ATOMIC(atomicAnd, old& value)
JITOPS_DECLARE_ATOMIC(atomicXor, old ^ value)
JITOPS_DECLARE_ATOMIC(atomicMin, value < old ? value : old)
JITOPS_DECLARE_ATOMIC(atomicMax, old < value ? value : old)
JITOPS_DECLARE_ATOMIC(atomicInc, old >= value ? 0 : old + 1)

template <class T>
T atomicCAS(T* address, decltype(T()) expected, decltype(T()) value) {
  return atomicExch(address, *address == expected ? value : *address);
}
// NOLINTEND(*-identifier-naming, *-reserved-identifier, *-macro-parentheses)
