// A warp takes one query, visits the buckets whose boxes meet its ball, and keeps the lowest k indices that it finds.
//
// A ball that turns out to hold far more than k points is left to a scan, which will then stop early.
#pragma once

#include "ball_query/scan.cuh"
#include "shared/clouds/smallest_keys.cuh"

namespace jitops::kernels::ball_query {

template <class T, int kPerLane>
struct ByBuckets {
  using Params = BallSearch;
  using Real = Wide<T>;
  static constexpr int kThreads = kSearchThreads;
  static constexpr uint32 kNone = ~0U;  // -1 as an int

  static void run(const Params& params) {
    const Share share(params, blockIdx.x, uniform_warp_index());
    if (share.query >= params.query_count()) return;
    SmallestKeys<uint32, kPerLane> lowest(params.k(), kNone);
    if (!collect(params, share, lowest)) {
      Scan<T, 1, 4>::search(params, share);
      return;
    }
    lowest.for_each([&](int place, uint32 index) {
      *params.indices.address<int64>(share.cloud, share.query, place) = static_cast<int>(index);
    });
  }

  // Returns false if it gave up.
  static bool collect(const Params& params, const Share& share, SmallestKeys<uint32, kPerLane>& lowest) {
    const Buckets& sorted = params.sorted;
    const Ball<Real> ball(params);
    const Point3<Real> centre = load_point<T>(params.queries, share.cloud, share.query);
    const Entry<Real>* const entries = settled(sorted.entries_of<Real>(share.cloud) + lane_index());
    const auto boxes_met = [&](const Box<Real>* boxes, int first, int count) {
      const int own = first + lane_index();
      return ballot(own < count && Box<Real>(boxes[own]).distance_to(centre) < ball.outer);
    };
    int hits = 0;
    for (int first_group = 0; first_group < sorted.groups; first_group += kWarpSize) {
      uint32 groups = boxes_met(sorted.group_boxes<Real>(share.cloud), first_group, sorted.groups);
      for (; groups != 0; groups &= groups - 1) {
        const int first_bucket = (first_group + lowest_bit(groups)) * kGroupBuckets;
        uint32 buckets = boxes_met(sorted.bucket_boxes<Real>(share.cloud), first_bucket, sorted.buckets);
        // A ball that meets every bucket of a group is likely to hold half its points.
        if (buckets == kAllLanes && hits + (kGroupBuckets * kBucketPoints / 2) > params.most_hits) return false;
        for (; buckets != 0; buckets &= buckets - 1) {
          const Entry<Real> entry = entries[(first_bucket + lowest_bit(buckets)) * kBucketPoints];
          const bool is_hit = ball.contains(distance(entry.point, centre));
          hits += count_bits(ballot(is_hit));
          if (hits > params.most_hits) return false;
          lowest.offer(is_hit ? entry.index : kNone);
        }
      }
    }
    return true;
  }
};

}  // namespace jitops::kernels::ball_query
