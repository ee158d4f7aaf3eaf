// Furthest point sampling. The first sample is point 0, and each later one is the point furthest from all before it:
//
//   nearest[i] = min(nearest[i], distance(point[i], last sample)),  next sample = the first i with the largest
//   nearest[i]
//
// An item is one cloud, since each step depends on the last.
#pragma once

#include "shared/clouds/buckets.cuh"

namespace jitops::kernels::furthest_point_sample {

using namespace clouds;

struct Sampling {
  AnyFloatView<3> points;
  View<2> samples;
  void* nearest;   // room for a distance for each point or entry, unless they are kept in registers
  Buckets sorted;  // for the kernel that uses them
};

// A point that is not finite counts as sampled already.
template <class Real>
Real nearest_at_first(const Point3<Real>& point) {
  return point.is_finite() ? infinity<Real>() : 0;
}

template <class T>
struct Generic {
  using Params = Sampling;
  using Real = Wide<T>;

  static void item(const Params& params, int64 cloud) {
    const int64 count = params.points.size[1];
    Real* const nearest = static_cast<Real*>(params.nearest) + (cloud * count);
    for (int64 index = 0; index < count; ++index) {
      nearest[index] = nearest_at_first(load_point<T>(params.points, cloud, index));
    }
    int64 chosen = 0;
    *params.samples.address<int64>(cloud, 0) = chosen;
    for (int64 step = 1; step < params.samples.size[1]; ++step) {
      const Point3<Real> sample = load_point<T>(params.points, cloud, chosen);
      Real furthest = -1;
      for (int64 index = 0; index < count; ++index) {
        const Point3<Real> point = load_point<T>(params.points, cloud, index);
        if (!is_well_beyond(point, sample, nearest[index])) {
          nearest[index] = smaller(nearest[index], distance(point, sample));
        }
        if (nearest[index] > furthest) {
          furthest = nearest[index];
          chosen = index;
        }
      }
      *params.samples.address<int64>(cloud, step) = chosen;
    }
  }
};

}  // namespace jitops::kernels::furthest_point_sample
