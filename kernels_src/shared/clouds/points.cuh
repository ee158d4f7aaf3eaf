// Points in space, and their squared distances:
//
//   distance = fma(dz, dz, fma(dx, dx, dy * dy))
//
// That is how nvcc rounds dx * dx + dy * dy + dz * dz, so near ties fall as they do in the usual CUDA kernels. The CPU
// fuses too. Each step is monotonic, so the same formula on the gaps to a box never exceeds it for a point inside.
#pragma once

#include "common/view.cuh"

namespace jitops::kernels::clouds {

// With this limit, a position in a cloud fits in an int even after rounding up.
inline constexpr int64 kMaxPoints = int64{1} << 30;

// Unlike multiply_add, `fused` rounds once on the CPU too.
#ifdef __CUDA_ARCH__
inline float fused(float a, float b, float c) { return fmaf(a, b, c); }
inline double fused(double a, double b, double c) { return fma(a, b, c); }
#else
inline float fused(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
inline double fused(double a, double b, double c) { return __builtin_fma(a, b, c); }
#endif

template <class Real>
struct Point3 {
  Real x, y, z;

  static Point3 missing() { return {quiet_nan<Real>(), quiet_nan<Real>(), quiet_nan<Real>()}; }
  [[nodiscard]] bool is_finite() const { return (x * 0) + (y * 0) + (z * 0) == 0; }
};

// From a tensor of shape [B, N, 3].
template <class T>
Point3<Wide<T>> load_point(const View<3>& clouds, int64 cloud, int64 index) {
  return {clouds.load<T>(cloud, index, 0), clouds.load<T>(cloud, index, 1), clouds.load<T>(cloud, index, 2)};
}

template <class Real>
Real distance(const Point3<Real>& a, const Point3<Real>& b) {
  const Point3<Real> gap{a.x - b.x, a.y - b.y, a.z - b.z};
  return fused(gap.z, gap.z, fused(gap.x, gap.x, gap.y * gap.y));
}

// True for most pairs whose distance exceeds `limit`, and for no other. On x86 `fused` is a call, which this spares.
template <class Real>
bool is_well_beyond(const Point3<Real>& a, const Point3<Real>& b, Real limit) {
  constexpr auto kRoundingMargin = static_cast<Real>(1 - 0x1p-20);
  constexpr auto kUnderflowMargin = static_cast<Real>(0x1p-120);
  const Point3<Real> gap{a.x - b.x, a.y - b.y, a.z - b.z};
  return ((gap.x * gap.x) + (gap.y * gap.y) + (gap.z * gap.z)) * kRoundingMargin > limit + kUnderflowMargin;
}

template <class Real>
using Bits = Choose<sizeof(Real) == 8, uint64, uint32>;

// Distances are never negative, so their bits are in the same order, with NaN after infinity.
template <class Real>
Bits<Real> bits_of(Real distance) {
  return bit_cast<Bits<Real>>(distance);
}

// A point's place in an order: by rank, which is made from a distance's bits, and then by index.
template <class Real>
struct alignas(2 * sizeof(Real)) Ranked {
  Bits<Real> index;
  Bits<Real> rank;

  bool operator<(const Ranked& other) const {
    if constexpr (sizeof(Real) == 4) {
      return ((uint64{rank} << 32) | index) < ((uint64{other.rank} << 32) | other.index);
    } else {
      return rank < other.rank || (rank == other.rank && index < other.index);
    }
  }
};

}  // namespace jitops::kernels::clouds
