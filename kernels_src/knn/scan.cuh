// A warp takes one query, and goes through the whole cloud, a point to a lane.
#pragma once

#include "knn/generic.cuh"
#include "shared/clouds/smallest_keys.cuh"

namespace jitops::kernels::knn {

template <class T, int kPerLane>
struct Scan {
  using Params = NeighbourSearch;
  using Real = Wide<T>;
  static constexpr int kThreads = kSearchThreads;
  static constexpr int kBatch = 4;  // points that each lane loads at a time

  static void run(const Params& params) {
    const Share share(params, blockIdx.x, uniform_warp_index());
    if (share.query >= params.query_count()) return;
    const Point3<Real> centre = load_point<T>(params.queries, share.cloud, share.query);
    SmallestKeys<Ranked<Real>, kPerLane> nearest(params.k(), no_neighbour<Real>());
    for (int first = 0; first < params.point_count(); first += kBatch * kWarpSize) {
      const auto index_of = [&](int item) { return static_cast<uint32>(first + (item * kWarpSize) + lane_index()); };
      Real distances[kBatch];
#pragma unroll
      for (int item = 0; item < kBatch; ++item) {
        const bool exists = index_of(item) < static_cast<uint32>(params.point_count());
        const Point3<Real> point = load_point<T>(params.points, share.cloud, exists ? index_of(item) : 0);
        distances[item] = exists ? distance(point, centre) : infinity<Real>();
      }
#pragma unroll
      for (int item = 0; item < kBatch; ++item) nearest.offer({index_of(item), bits_of(distances[item])});
    }
    nearest.for_each(
        [&](int place, Ranked<Real> key) { store_neighbour<T>(params, share.cloud, share.query, place, key); });
  }
};

}  // namespace jitops::kernels::knn
