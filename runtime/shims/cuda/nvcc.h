// What nvcc gives the host code of a .cu file unasked. Every function is a template that loses to any other of its
// name, so that those of users, the standard library and newer C libraries cause no clash.
#pragma once

// NOLINTBEGIN(*-deprecated-headers): unlike <cmath>, these put the overloads in the global namespace
#include <assert.h>
#include <ctype.h>
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>
#include <time.h>
// NOLINTEND(*-deprecated-headers)

#include <type_traits>
#include <utility>

#include "shims/cuda/device_names.h"

namespace jitops::ext {

// CUDA overloads min and max for these types, and anything else is converted to one.
int as_number(int);
unsigned as_number(unsigned);
long as_number(long);
unsigned long as_number(unsigned long);
long long as_number(long long);
unsigned long long as_number(unsigned long long);
float as_number(float);
double as_number(double);

template <class A, class B>
using CommonNumber = decltype(as_number(std::declval<A>()) + as_number(std::declval<B>()));

// Newton's method on erfc, which keeps its precision in the tails.
inline double inverse_erfc(double value) {
  if (value <= 0 || value >= 2) return value == 0 ? INFINITY : value == 2 ? -INFINITY : NAN;
  if (value > 1) return -inverse_erfc(2 - value);
  double root = ::sqrt(-::log(value));
  for (int step = 0; step < 12; ++step) {
    const double tail = ::erfc(root);
    if (tail == 0) {
      root -= 0.125;
    } else {
      root += ::log(tail / value) * ::exp(::log(tail) + root * root) / M_2_SQRTPI;
    }
  }
  return root;
}

inline double inverse_erf(double value) {
  if (::fabs(value) > 0.5) return ::copysign(inverse_erfc(1 - ::fabs(value)), value);
  double root = value;
  for (int step = 0; step < 6; ++step) root -= (::erf(root) - value) * ::exp(root * root) / M_2_SQRTPI;
  return root;
}

// The argument is reduced first, so that whole numbers give exactly zero.
inline double sine_of_half_turns(double turns) {
  const double reduced = ::remainder(turns, 2.0);
  return ::sin(M_PI * (::fabs(reduced) > 0.5 ? ::copysign(1.0, reduced) - reduced : reduced));
}

}  // namespace jitops::ext

// NOLINTBEGIN(*-identifier-naming, *-reserved-identifier, *-macro-parentheses): the names are CUDA's
#define JITOPS_EXTREME(name, real_function, comparison)                                 \
  template <class A, class B, class... None>                                            \
  constexpr jitops::ext::CommonNumber<A, B> name(A first, B second, None... /*none*/) { \
    static_assert(sizeof...(None) == 0, #name " takes two numbers");                    \
    using Number = jitops::ext::CommonNumber<A, B>;                                     \
    const Number left = first, right = second;                                          \
    if constexpr (std::is_floating_point_v<Number>) {                                   \
      return real_function(left, right);                                                \
    } else {                                                                            \
      return left comparison right ? left : right;                                      \
    }                                                                                   \
  }
JITOPS_EXTREME(min, ::fmin, <)
JITOPS_EXTREME(max, ::fmax, >)
#undef JITOPS_EXTREME

#define JITOPS_TYPED_EXTREMES(prefix, Type)   \
  template <class = void>                     \
  Type prefix##min(Type first, Type second) { \
    return first < second ? first : second;   \
  }                                           \
  template <class = void>                     \
  Type prefix##max(Type first, Type second) { \
    return first > second ? first : second;   \
  }
JITOPS_TYPED_EXTREMES(u, unsigned)
JITOPS_TYPED_EXTREMES(ll, long long)
JITOPS_TYPED_EXTREMES(ull, unsigned long long)
#undef JITOPS_TYPED_EXTREMES

#define JITOPS_MATHS(name, formula)                                                                                  \
  template <class = void>                                                                                            \
  float name##f(double x) {                                                                                          \
    return static_cast<float>(formula);                                                                              \
  }                                                                                                                  \
  template <class T, class... None>                                                                                  \
  std::conditional_t<std::is_same_v<jitops::ext::CommonNumber<T, T>, float>, float, double> name(T number,           \
                                                                                                 None... /*none*/) { \
    const double x = number;                                                                                         \
    return formula;                                                                                                  \
  }
JITOPS_MATHS(rsqrt, 1 / ::sqrt(x))
JITOPS_MATHS(rcbrt, 1 / ::cbrt(x))
JITOPS_MATHS(sinpi, jitops::ext::sine_of_half_turns(x))
JITOPS_MATHS(cospi, jitops::ext::sine_of_half_turns(0.5 - ::fabs(::remainder(x, 2.0))))
JITOPS_MATHS(erfinv, jitops::ext::inverse_erf(x))
JITOPS_MATHS(erfcinv, jitops::ext::inverse_erfc(x))
JITOPS_MATHS(normcdf, ::erfc(-x* M_SQRT1_2) / 2)
JITOPS_MATHS(normcdfinv, -M_SQRT2* jitops::ext::inverse_erfc(2 * x))
#undef JITOPS_MATHS

template <class = void>
void sincos(float angle, float* sine, float* cosine) {
  ::sincosf(angle, sine, cosine);
}
template <class T>
void sincospi(double turns, T* sine, T* cosine) {
  *sine = sinpi(turns);
  *cosine = cospi(turns);
}
template <class = void>
void sincospif(float turns, float* sine, float* cosine) {
  sincospi(turns, sine, cosine);
}
// NOLINTEND(*-identifier-naming, *-reserved-identifier, *-macro-parentheses)
