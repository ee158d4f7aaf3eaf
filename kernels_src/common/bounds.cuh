#pragma once

#include "common/basics.cuh"

namespace jitops::kernels {

// An upright rectangle, which loads as a vector.
template <class Real>
struct alignas(16) Bounds {
  Real x1, y1, x2, y2;

  static Bounds everywhere() { return {-infinity<Real>(), -infinity<Real>(), infinity<Real>(), infinity<Real>()}; }
  static Bounds nowhere() { return {infinity<Real>(), infinity<Real>(), -infinity<Real>(), -infinity<Real>()}; }

  // Four comparisons and no branch.
  [[nodiscard]] bool misses(const Bounds other) const {
    return (other.x1 > x2) | (other.x2 < x1) | (other.y1 > y2) | (other.y2 < y1);
  }
};

}  // namespace jitops::kernels
