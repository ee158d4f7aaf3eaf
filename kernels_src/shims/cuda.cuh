// What nvcc and the C headers give every CUDA file, and NVRTC does not. Every user's kernel gets this.
#pragma once

#include "authoring/parameters.cuh"
#ifdef JITOPS_EMULATOR
#include "emulator/intrinsics.cuh"
#include "emulator/maths.cuh"
#endif

// NOLINTBEGIN(*-identifier-naming, *-reserved-identifier, *-macro-to-enum): the names are C's and CUDA's
using int8_t = signed char;
using int16_t = short;
using int32_t = int;
using int64_t = long;
using uint8_t = unsigned char;
using uint16_t = unsigned short;
using uint32_t = unsigned;
using uint64_t = unsigned long;
using intptr_t = long;
using uintptr_t = unsigned long;
using ptrdiff_t = long;
using ssize_t = long;
using uint = unsigned;
using ushort = unsigned short;

#ifndef NULL
#define NULL 0
#endif
#define CUDA_VERSION 12000
#define CUDART_VERSION 12000

#define CHAR_BIT 8
#define UCHAR_MAX 255
#define SHRT_MAX 32767
#define USHRT_MAX 65535
#define INT_MAX 2147483647
#define INT_MIN (-INT_MAX - 1)
#define UINT_MAX 4294967295U
#define LONG_MAX 9223372036854775807L
#define LONG_MIN (-LONG_MAX - 1)
#define ULONG_MAX 18446744073709551615UL
#define LLONG_MAX 9223372036854775807LL
#define LLONG_MIN (-LLONG_MAX - 1)
#define INT8_MAX 127
#define INT8_MIN (-128)
#define UINT8_MAX 255
#define INT16_MAX 32767
#define INT16_MIN (-32768)
#define UINT16_MAX 65535
#define INT32_MAX INT_MAX
#define INT32_MIN INT_MIN
#define UINT32_MAX UINT_MAX
#define INT64_MAX LONG_MAX
#define INT64_MIN LONG_MIN
#define UINT64_MAX ULONG_MAX
#define SIZE_MAX ULONG_MAX

#define FLT_MAX 0x1.fffffep127F
#define FLT_MIN 0x1p-126F
#define FLT_EPSILON 0x1p-23F
#define DBL_MAX 0x1.fffffffffffffp1023
#define DBL_MIN 0x1p-1022
#define DBL_EPSILON 0x1p-52
// Older NVRTC has no way to write these as constants.
#if !defined(__CUDA_ARCH__) || __CUDACC_VER_MAJOR__ > 12 || __CUDACC_VER_MINOR__ >= 9
#define JITOPS_CONSTEXPR_INFINITY constexpr
#define INFINITY __builtin_bit_cast(float, 0x7f800000U)
#define NAN __builtin_bit_cast(float, 0x7fc00000U)
#else
#define JITOPS_CONSTEXPR_INFINITY inline
#define INFINITY __int_as_float(0x7f800000)
#define NAN __int_as_float(0x7fc00000)
#endif
#define HUGE_VALF INFINITY
#define HUGE_VAL static_cast<double>(INFINITY)

#define M_E 2.718281828459045
#define M_LOG2E 1.4426950408889634
#define M_LN2 0.6931471805599453
#define M_LN10 2.302585092994046
#define M_PI 3.141592653589793
#define M_PI_2 1.5707963267948966
#define M_PI_4 0.7853981633974483
#define M_1_PI 0.3183098861837907
#define M_2_PI 0.6366197723675814
#define M_2_SQRTPI 1.1283791670955126
#define M_SQRT2 1.4142135623730951
#define M_SQRT1_2 0.7071067811865476
#define CUDART_PI_F 3.1415927F
#define CUDART_INF_F INFINITY
#define CUDART_NAN_F NAN
// NOLINTEND(*-identifier-naming, *-reserved-identifier, *-macro-to-enum)

namespace jitops::kernels {

// A number, or a class that stands for one, such as a half.
template <class T>
concept Numeric = requires(T value) { +value * 1.0F; };

// Where the maths library has no exact overload, integers become double, and narrow floats float.
template <class T>
using Promoted = Choose<Integer<T>, double, decltype(+T() * 1.0F)>;

}  // namespace jitops::kernels

#define JITOPS_PROMOTE_ONE(name)                               \
  template <jitops::kernels::Numeric A>                        \
  auto name(A a) {                                             \
    return name(static_cast<jitops::kernels::Promoted<A>>(a)); \
  }
#define JITOPS_PROMOTE_TWO(name)                                                            \
  template <jitops::kernels::Numeric A, jitops::kernels::Numeric B>                         \
  auto name(A a, B b) {                                                                     \
    using Both = decltype(jitops::kernels::Promoted<A>() + jitops::kernels::Promoted<B>()); \
    return name(static_cast<Both>(a), static_cast<Both>(b));                                \
  }

// clang-format off
#define JITOPS_MATHS_OF_ONE(X) \
  X(acos) X(acosh) X(asin) X(asinh) X(atan) X(atanh) X(cbrt) X(ceil) X(cos) X(cosh) X(erf) X(erfc) X(exp) X(exp2) \
  X(expm1) X(fabs) X(floor) X(lgamma) X(log) X(log10) X(log1p) X(log2) X(nearbyint) X(rint) X(round) X(sin) X(sinh) \
  X(sqrt) X(tan) X(tanh) X(tgamma) X(trunc)
#define JITOPS_MATHS_OF_TWO(X) X(atan2) X(copysign) X(fmax) X(fmin) X(fmod) X(hypot) X(nextafter) X(pow) X(remainder)
// clang-format on

#ifdef JITOPS_EMULATOR
JITOPS_MATHS_OF_ONE(JITOPS_DECLARE_ONE)
JITOPS_MATHS_OF_TWO(JITOPS_DECLARE_TWO)
#endif
JITOPS_MATHS_OF_ONE(JITOPS_PROMOTE_ONE)
JITOPS_MATHS_OF_TWO(JITOPS_PROMOTE_TWO)

// CUDA has no overloads for most mixed pairs, such as an int64_t and an int.
template <jitops::kernels::Numeric A, jitops::kernels::Numeric B>
auto min(A a, B b) {
  return min(static_cast<decltype(+a + +b)>(a), static_cast<decltype(+a + +b)>(b));
}

template <jitops::kernels::Numeric A, jitops::kernels::Numeric B>
auto max(A a, B b) {
  return max(static_cast<decltype(+a + +b)>(a), static_cast<decltype(+a + +b)>(b));
}
