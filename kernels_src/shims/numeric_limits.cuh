// <limits>, with the two bounds that at::numeric_limits adds.
#pragma once

#include "shims/cuda.cuh"

// NOLINTBEGIN(*-identifier-naming, *-std-namespace-*, *-macro-parentheses): the names are the standard library's
namespace std {

template <class T>
struct numeric_limits {
  static_assert(jitops::kernels::Integer<T>, "numeric_limits knows only the built-in numbers and torch's halves");
  static constexpr bool is_specialized = true, is_integer = true, is_exact = true, is_bounded = true;
  static constexpr bool is_signed = static_cast<T>(-1) < 0;
  static constexpr bool has_infinity = false, has_quiet_NaN = false, has_signaling_NaN = false, is_iec559 = false;
  static constexpr int digits = jitops::shared::kIsSame<T, bool> ? 1 : (8 * sizeof(T)) - (is_signed ? 1 : 0);
  static constexpr bool is_modulo = !is_signed && digits > 1;
  static constexpr int radix = 2, digits10 = digits * 301 / 1000, max_digits10 = 0;
  static constexpr int min_exponent = 0, min_exponent10 = 0, max_exponent = 0, max_exponent10 = 0;

  static constexpr T max() { return static_cast<T>(~0ULL >> (64 - digits)); }
  static constexpr T min() { return is_signed ? -max() - 1 : 0; }
  static constexpr T lowest() { return min(); }
  static constexpr T lower_bound() { return min(); }
  static constexpr T upper_bound() { return max(); }
  static constexpr T epsilon() { return 0; }
  static constexpr T round_error() { return 0; }
  static constexpr T infinity() { return 0; }
  static constexpr T quiet_NaN() { return 0; }
  static constexpr T denorm_min() { return 0; }
};

template <class T>
struct numeric_limits<const T> : numeric_limits<T> {};
template <class T>
struct numeric_limits<volatile T> : numeric_limits<T> {};

#define JITOPS_FLOAT_LIMITS(T, prefix)                                                                   \
  template <>                                                                                            \
  struct numeric_limits<T> {                                                                             \
    static constexpr bool is_specialized = true, is_signed = true, is_integer = false, is_exact = false; \
    static constexpr bool has_infinity = true, has_quiet_NaN = true;                                     \
    static constexpr bool is_iec559 = true, is_bounded = true, is_modulo = false;                        \
    static constexpr int radix = 2, digits = prefix##_MANT_DIG;                                          \
    static constexpr int digits10 = prefix##_DIG, max_digits10 = prefix##_DECIMAL_DIG;                   \
    static constexpr int min_exponent = prefix##_MIN_EXP, min_exponent10 = prefix##_MIN_10_EXP;          \
    static constexpr int max_exponent = prefix##_MAX_EXP, max_exponent10 = prefix##_MAX_10_EXP;          \
    static constexpr T max() { return prefix##_MAX; }                                                    \
    static constexpr T min() { return prefix##_MIN; }                                                    \
    static constexpr T lowest() { return -prefix##_MAX; }                                                \
    static constexpr T epsilon() { return prefix##_EPSILON; }                                            \
    static constexpr T round_error() { return 0.5; }                                                     \
    static constexpr T denorm_min() { return prefix##_TRUE_MIN; }                                        \
    static constexpr T infinity() { return INFINITY; }                                                   \
    static constexpr T lower_bound() { return -infinity(); }                                             \
    static constexpr T upper_bound() { return infinity(); }                                              \
    static constexpr T quiet_NaN() { return NAN; }                                                       \
  };

JITOPS_FLOAT_LIMITS(float, FLT)
JITOPS_FLOAT_LIMITS(double, DBL)

}  // namespace std
// NOLINTEND(*-identifier-naming, *-std-namespace-*, *-macro-parentheses)
