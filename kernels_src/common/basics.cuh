// Integers and arithmetic. Kernels include no system header, so these stand in for the few they need.
//
// The same source has three compilers: NVRTC (__CUDA_ARCH__), the emulator's (JITOPS_EMULATOR), and
// the one that builds the library, for the CPU. NVRTC makes every unmarked function a device function.
#pragma once

// For an entry point. Without this, indexing an array among the parameters copies all of them to local memory.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 700
#define JITOPS_GRID_CONSTANT __grid_constant__
#else
#define JITOPS_GRID_CONSTANT
#endif

namespace jitops::kernels {

using int8 = signed char;
using int16 = short;
using int32 = int;
using uint8 = unsigned char;
using uint16 = unsigned short;
using uint32 = unsigned;
using int64 = long;
using uint64 = unsigned long;
static_assert(sizeof(int64) == 8);

inline constexpr int kWarpSize = 32;

template <bool kCondition, class IfTrue, class IfFalse>
struct Choice {
  using Type = IfTrue;
};
template <class IfTrue, class IfFalse>
struct Choice<false, IfTrue, IfFalse> {
  using Type = IfFalse;
};
template <bool kCondition, class IfTrue, class IfFalse>
using Choose = typename Choice<kCondition, IfTrue, IfFalse>::Type;

template <class T>
concept Integer = !__is_class(T) && requires(T value) { value << 1; };

template <class T>
constexpr T smaller(T a, T b) {
  return b < a ? b : a;
}

template <class T>
constexpr T larger(T a, T b) {
  return a < b ? b : a;
}

template <class T>
constexpr T clamp(T value, T lowest, T highest) {
  return smaller(larger(value, lowest), highest);
}

template <class Real>
Real magnitude(Real value) {
  return larger(value, -value);
}

template <class T, class U>
constexpr T ceil_div(T value, U divisor) {
  return (value + divisor - 1) / divisor;
}

template <class T, class U>
constexpr T next_multiple(T value, U step) {
  return ceil_div(value, step) * step;
}

// Removes and returns the fastest-changing coordinate of a flat index.
template <class Index, class Extent>
constexpr Extent peel(Index& index, Extent extent) {
  const Index rest = index / extent;
  const auto coordinate = static_cast<Extent>(index - (rest * extent));
  index = rest;
  return coordinate;
}

template <class To, class From>
To bit_cast(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
#ifdef __CUDA_ARCH__
  memcpy(&to, &from, sizeof to);
#else
  __builtin_memcpy(&to, &from, sizeof to);
#endif
  return to;
}

template <class Real>
Real quiet_nan() {
  return bit_cast<float>(0x7fc00000U);
}

template <class Real>
Real infinity() {
  return bit_cast<float>(0x7f800000U);
}

template <class Real>
bool is_nan(Real value) {
  return value != value;  // NOLINT(*-redundant-expression)
}

template <class Real>
bool is_finite(Real value) {
  return value * 0 == 0;
}

#ifdef __CUDA_ARCH__

inline float round_down(float value) { return floorf(value); }
inline double round_down(double value) { return floor(value); }
inline float square_root(float value) { return sqrtf(value); }
inline double square_root(double value) { return sqrt(value); }
inline float binary_log(float value) { return log2f(value); }
inline double binary_log(double value) { return log2(value); }
inline int count_bits(uint32 bits) { return __popc(bits); }
inline int lowest_bit(uint32 bits) { return __ffs(bits) - 1; }
inline int highest_bit(uint32 bits) { return 31 - __clz(bits); }

// Unlike smaller and larger, these ignore a NaN.
inline float least(float a, float b) { return fminf(a, b); }
inline double least(double a, double b) { return fmin(a, b); }
inline float greatest(float a, float b) { return fmaxf(a, b); }
inline double greatest(double a, double b) { return fmax(a, b); }

// For a value that is not NaN. It is two instructions, where comparisons take four.
inline float clamp_number(float value, float lowest, float highest) { return fminf(fmaxf(value, lowest), highest); }
inline double clamp_number(double value, double lowest, double highest) { return clamp(value, lowest, highest); }

// The compiler never fuses on its own. Use this only where no rounding decides a branch or an index.
inline float multiply_add(float a, float b, float c) { return fmaf(a, b, c); }
inline double multiply_add(double a, double b, double c) { return fma(a, b, c); }

#else

inline float round_down(float value) { return __builtin_floorf(value); }
inline double round_down(double value) { return __builtin_floor(value); }
inline float square_root(float value) { return __builtin_sqrtf(value); }
inline double square_root(double value) { return __builtin_sqrt(value); }
inline float binary_log(float value) { return __builtin_log2f(value); }
inline double binary_log(double value) { return __builtin_log2(value); }
inline int count_bits(uint32 bits) { return __builtin_popcount(bits); }
inline int lowest_bit(uint32 bits) { return __builtin_ctz(bits); }
inline int highest_bit(uint32 bits) { return 31 - __builtin_clz(bits); }

inline float least(float a, float b) { return __builtin_fminf(a, b); }
inline double least(double a, double b) { return __builtin_fmin(a, b); }
inline float greatest(float a, float b) { return __builtin_fmaxf(a, b); }
inline double greatest(double a, double b) { return __builtin_fmax(a, b); }

template <class Real>
Real clamp_number(Real value, Real lowest, Real highest) {
  return clamp(value, lowest, highest);
}

template <class Real>
Real multiply_add(Real a, Real b, Real c) {
  return (a * b) + c;
}

#endif

template <class Real>
Real round_up(Real value) {
  return -round_down(-value);
}

}  // namespace jitops::kernels
