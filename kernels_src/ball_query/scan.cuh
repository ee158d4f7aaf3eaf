// A warp goes through the cloud in index order, until each of its kQueries balls has k points.
//
// It takes a stretch of 1024 points at a time. First it tests them, a point to a lane and without a branch, and lane i
// keeps the ballot for the i-th 32. Then a running sum over the lanes tells each where its hits go.
#pragma once

#include "ball_query/generic.cuh"
#include "shared/clouds/lanes.cuh"

namespace jitops::kernels::ball_query {

// Each lane loads kBatch points at a time.
template <class T, int kQueries, int kBatch>
struct Scan {
  using Params = BallSearch;
  using Real = Wide<T>;
  static constexpr int kThreads = kSearchThreads;

  static void run(const Params& params) {
    const Share share(params, blockIdx.x, uniform_warp_index(), kQueries);
    if (share.query < params.query_count()) search(params, share);
  }

  static void search(const Params& params, const Share& share) {
    const Ball<Real> ball(params);
    const int k = params.k();
    Point3<Real> centres[kQueries];
    int found[kQueries];
#pragma unroll
    for (int own = 0; own < kQueries; ++own) {
      centres[own] = load_point<T>(params.queries, share.cloud, smaller(share.query + own, params.query_count() - 1));
      found[own] = share.query + own < params.query_count() ? 0 : k;
    }
    const auto write = [&](int own, uint32 place, int index) {
      *params.indices.address<int64>(share.cloud, share.query + own, place) = index;
    };

    int fewest = 0;
    for (int start = 0; start < params.point_count() && fewest < k; start += kWarpSize * kWarpSize) {
      uint32 hits[kQueries]{};
      if (ball.inner > 0) {
        test(params, share.cloud, start, centres, hits, [&](Real distance) { return ball.contains(distance); });
      } else {
        test(params, share.cloud, start, centres, hits, [&](Real distance) { return distance < ball.outer; });
      }
      const int first = start + (lane_index() * kWarpSize);
      const auto in_cloud = static_cast<uint32>((uint64{1} << clamp(params.point_count() - first, 0, kWarpSize)) - 1);
      fewest = k;
#pragma unroll
      for (int own = 0; own < kQueries; ++own) {
        uint32 left = hits[own] & in_cloud;
        const int through = found[own] + warp_running_sum(count_bits(left));
        for (int place = through - count_bits(left); left != 0 && place < k; left &= left - 1) {
          write(own, place++, first + lowest_bit(left));
        }
        found[own] = from_lane(through, kWarpSize - 1);
        fewest = smaller(fewest, found[own]);
      }
    }
#pragma unroll
    for (int own = 0; own < kQueries; ++own) {
      for (int place = found[own] + lane_index(); place < k; place += kWarpSize) write(own, place, -1);
    }
  }

  // Places past the end of the cloud repeat its last point.
  template <class IsHit>
  static void test(const Params& params, uint32 cloud, int start, const Point3<Real> (&centres)[kQueries],
                   uint32 (&hits)[kQueries], const IsHit& is_hit) {
    const int rows = smaller(ceil_div(params.point_count() - start, kWarpSize), kWarpSize);
#pragma unroll 1
    for (int row = 0; row < rows; row += kBatch) {
      Point3<Real> points[kBatch];
#pragma unroll
      for (int item = 0; item < kBatch; ++item) {
        const uint32 index = smaller(start + ((row + item) * kWarpSize) + lane_index(), params.point_count() - 1);
        points[item] = load_point<T>(params.points, cloud, index);
      }
#pragma unroll
      for (int item = 0; item < kBatch; ++item) {
#pragma unroll
        for (int own = 0; own < kQueries; ++own) {
          const uint32 votes = ballot(is_hit(distance(points[item], centres[own])));
          hits[own] = lane_index() == row + item ? votes : hits[own];
        }
      }
    }
  }
};

}  // namespace jitops::kernels::ball_query
