// The part of CUDA's maths library that the C library lacks, computed in double.
#pragma once

#include "emulator/maths.cuh"
#include "shims/limits.h"

namespace jitops::kernels::emulator {

// Reducing first keeps the zeros exact.
template <int = 0>
double sine_of_half_turns(double turns) {
  const double reduced = remainder(turns, 2.0);
  const double size = fabs(reduced);
  return size == 0 || size == 1 ? copysign(0.0, turns) : copysign(sin(M_PI * fmin(size, 1 - size)), reduced);
}

template <int = 0>
double cosine_of_half_turns(double turns) {
  const double size = fabs(remainder(turns, 2.0));
  return size < 0.25 ? cos(M_PI * size) : sin(M_PI * (0.5 - size));
}

// exp(x * x) * erfc(x), by its continued fraction where the product would lose digits.
template <int = 0>
double scaled_erfc(double x) {
  if (!(x > 3)) return x < -27 ? __builtin_inf() : exp(x * x) * (1 + fma(x, x, -(x * x))) * erfc(x);
  double tail = x;
  for (int term = 100; term > 0; --term) tail = x + (term / (2 * tail));
  return M_2_SQRTPI / (2 * tail);
}

// Newton's method. erf is concave above 0, so it cannot overshoot.
template <int = 0>
double inverse_erf_near_zero(double y) {
  double x = y / M_2_SQRTPI;
  for (int step = 0; step < 8 && y != 0; ++step) x -= (erf(x) - y) * exp(x * x) / M_2_SQRTPI;
  return x;
}

// Newton's method on the logarithm, which does not underflow.
template <int = 0>
double inverse_erfc(double y) {
  if (y > 1.5) return -inverse_erfc(2 - y);
  if (y >= 0.5) return inverse_erf_near_zero(1 - y);
  double x = sqrt(-log(y));
  for (int step = 0; step < 8 && y > 0; ++step) {
    const double scaled = scaled_erfc(x);
    x += (log(scaled) - (x * x) - log(y)) * scaled / M_2_SQRTPI;
  }
  return x;
}

template <int = 0>
double inverse_erf(double y) {
  return fabs(y) <= 0.5 ? inverse_erf_near_zero(y) : copysign(inverse_erfc(1 - fabs(y)), y);
}

// The power series, whose terms have one sign.
template <int = 0>
double modified_bessel(int order, double x) {
  double term = order == 0 ? 1 : x / 2;
  double sum = term;
  for (int k = 1; isfinite(sum) && fabs(term) > fabs(sum) * DBL_EPSILON / 4; ++k) {
    term *= x * x / (4.0 * k * (k + order));
    sum += term;
  }
  return sum;
}

template <class Real>
double length_of(int count, const Real* parts) {
  double length = 0;
  for (int index = 0; index < count; ++index) length = hypot(length, double{parts[index]});
  return length;
}

}  // namespace jitops::kernels::emulator

// NOLINTBEGIN(*-identifier-naming, *-macro-parentheses): the names are CUDA's
// clang-format off
#define JITOPS_SPECIAL(name, ...)                                                                   \
  template <int = 0> double name(double a) { using namespace jitops::kernels::emulator; return __VA_ARGS__; } \
  template <int = 0> float name(float a) { return static_cast<float>(name<0>(double{a})); }         \
  template <int = 0> float name##f(float a) { return name<0>(a); }

JITOPS_SPECIAL(rsqrt, 1 / sqrt(a))
JITOPS_SPECIAL(rcbrt, 1 / cbrt(a))
JITOPS_SPECIAL(sinpi, sine_of_half_turns(a))
JITOPS_SPECIAL(cospi, cosine_of_half_turns(a))
JITOPS_SPECIAL(erfcx, scaled_erfc(a))
JITOPS_SPECIAL(erfinv, inverse_erf(a))
JITOPS_SPECIAL(erfcinv, inverse_erfc(a))
JITOPS_SPECIAL(normcdf, erfc(-a * M_SQRT1_2) / 2)
JITOPS_SPECIAL(normcdfinv, -M_SQRT2 * inverse_erfc(2 * a))
JITOPS_SPECIAL(cyl_bessel_i0, modified_bessel(0, a))
JITOPS_SPECIAL(cyl_bessel_i1, modified_bessel(1, a))

#define JITOPS_LENGTHS(f, Real)                                                                                        \
  template <int = 0> void sincospi##f(Real a, Real* sine, Real* cosine) { *sine = sinpi(a), *cosine = cospi(a); }      \
  template <int = 0> Real rhypot##f(Real a, Real b) { return 1 / hypot(a, b); }                                        \
  template <int = 0> Real norm##f(int count, const Real* parts) {                                                      \
    return static_cast<Real>(jitops::kernels::emulator::length_of(count, parts));                                      \
  }                                                                                                                    \
  template <int = 0> Real rnorm##f(int count, const Real* parts) { return 1 / norm##f(count, parts); }                 \
  template <int = 0> Real norm3d##f(Real a, Real b, Real c) { return hypot(hypot(a, b), c); }                          \
  template <int = 0> Real rnorm3d##f(Real a, Real b, Real c) { return 1 / norm3d##f(a, b, c); }                        \
  template <int = 0> Real norm4d##f(Real a, Real b, Real c, Real d) { return hypot(hypot(a, b), hypot(c, d)); }        \
  template <int = 0> Real rnorm4d##f(Real a, Real b, Real c, Real d) { return 1 / norm4d##f(a, b, c, d); }

JITOPS_LENGTHS(f, float)
JITOPS_LENGTHS(, double)
template <int = 0> void sincospi(float a, float* sine, float* cosine) { sincospif(a, sine, cosine); }
// clang-format on
// NOLINTEND(*-identifier-naming, *-macro-parentheses)
