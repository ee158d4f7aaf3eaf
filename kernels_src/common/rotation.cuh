// Sine and cosine by our own series, since the last bit may decide a comparison and the maths libraries of
// CPU and GPU differ in it.
#pragma once

#include "common/basics.cuh"

namespace jitops::kernels {

template <class Real>
struct Point {
  Real x;
  Real y;
};

// Takes the x axis towards the y axis, which on a screen is clockwise.
template <class Real>
struct Rotation {
  Real cosine;
  Real sine;

  // Whole quarter turns, which are exact, and at most an eighth of a turn more.
  static Rotation by_parts(int64 quarters, Real radians) {
    const Real square = radians * radians;
    Real cosine = 1;
    Real sine = 1;
#pragma unroll
    for (int power = sizeof(Real) == 8 ? 16 : 10; power > 0; power -= 2) {
      cosine = 1 - (cosine * square * static_cast<Real>(1.0 / (power * (power - 1))));
      sine = 1 - (sine * square * static_cast<Real>(1.0 / (power * (power + 1))));
    }
    sine *= radians;
    const auto quadrant = static_cast<uint32>(quarters);
    const Rotation half_turn = quadrant % 2 == 0 ? Rotation{cosine, sine} : Rotation{-sine, cosine};
    return quadrant % 4 < 2 ? half_turn : Rotation{-half_turn.cosine, -half_turn.sine};
  }

  // NaN for an angle that is not finite, or so large that a double hardly resolves a turn.
  static Rotation by_radians(double angle) {
    constexpr double kQuarter = 1.5707963267948966;
    constexpr double kRestOfQuarter = 6.123233995736766e-17;
    if (!(magnitude(angle) <= 1e14)) return {quiet_nan<Real>(), quiet_nan<Real>()};
    const double quarters = round_down((angle * (1 / kQuarter)) + 0.5);
    const double rest = fused(-quarters, kRestOfQuarter, fused(-quarters, kQuarter, angle));
    return by_parts(static_cast<int64>(quarters), static_cast<Real>(rest));
  }

  [[nodiscard]] Point<Real> apply(Point<Real> point) const {
    return {(point.x * cosine) - (point.y * sine), (point.x * sine) + (point.y * cosine)};
  }

  [[nodiscard]] Point<Real> undo(Point<Real> point) const { return Rotation{cosine, -sine}.apply(point); }

  // How far a rectangle with these half sides reaches along each axis, once turned either way.
  [[nodiscard]] Point<Real> reach(Point<Real> half) const {
    return {(half.x * magnitude(cosine)) + (half.y * magnitude(sine)),
            (half.x * magnitude(sine)) + (half.y * magnitude(cosine))};
  }

 private:
  // Unlike multiply_add, this rounds once on the CPU too.
  static double fused(double a, double b, double c) {
#ifdef __CUDA_ARCH__
    return fma(a, b, c);
#else
    return __builtin_fma(a, b, c);
#endif
  }
};

}  // namespace jitops::kernels
