// CUDA's vector types, which NVRTC has built in.
#pragma once

#ifndef __CUDA_ARCH__
// NOLINTBEGIN(*-identifier-naming, *-macro-parentheses): the names are CUDA's
// clang-format off
#define JITOPS_VECTORS(name, T)                                                         \
  struct name##1 { T x; };                                                              \
  struct alignas(2 * sizeof(T)) name##2 { T x, y; };                                    \
  struct name##3 { T x, y, z; };                                                        \
  struct alignas(sizeof(T) == 8 ? 16 : 4 * sizeof(T)) name##4 { T x, y, z, w; };        \
  constexpr name##1 make_##name##1(T x) { return {x}; }                                 \
  constexpr name##2 make_##name##2(T x, T y) { return {x, y}; }                         \
  constexpr name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }                 \
  constexpr name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
// clang-format on

JITOPS_VECTORS(char, signed char)
JITOPS_VECTORS(uchar, unsigned char)
JITOPS_VECTORS(short, short)
JITOPS_VECTORS(ushort, unsigned short)
JITOPS_VECTORS(int, int)
JITOPS_VECTORS(uint, unsigned)
JITOPS_VECTORS(long, long)
JITOPS_VECTORS(ulong, unsigned long)
JITOPS_VECTORS(longlong, long long)
JITOPS_VECTORS(ulonglong, unsigned long long)
JITOPS_VECTORS(float, float)
JITOPS_VECTORS(double, double)
#undef JITOPS_VECTORS

struct dim3 {
  unsigned x, y, z;

  constexpr dim3(unsigned along_x = 1, unsigned along_y = 1, unsigned along_z = 1)
      : x(along_x), y(along_y), z(along_z) {}
  constexpr dim3(uint3 sizes) : x(sizes.x), y(sizes.y), z(sizes.z) {}
  constexpr operator uint3() const { return {x, y, z}; }
};
// NOLINTEND(*-identifier-naming, *-macro-parentheses)
#endif
