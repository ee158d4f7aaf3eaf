// A warp takes one query, and visits only the buckets whose boxes are no further than its k-th neighbour so far.
//
// The sooner that neighbour is near, the fewer buckets there are. So it starts with the group in which the query seems
// to lie, and takes boxes nearest first.
#pragma once

#include "knn/generic.cuh"
#include "shared/clouds/smallest_keys.cuh"

namespace jitops::kernels::knn {

template <class T, int kPerLane>
struct ByBuckets {
  using Params = NeighbourSearch;
  using Real = Wide<T>;
  using Rank = Bits<Real>;
  static constexpr int kThreads = kSearchThreads;
  static constexpr Rank kNever = ~Rank{0};

  // Up to 32 boxes, one for each lane, that are taken nearest first. A box's distance is rounded down to make room for
  // its lane's number, so that one reduction gives both.
  class Queue {
   public:
    explicit Queue(Rank distance) : ticket_((distance & ~kLaneBits) | lane_index()) {}

    // Returns the next box's lane, or -1 if none is within the limit.
    int take(Rank limit) {
      const Rank first = warp_min(ticket_);
      if (ticket_ == first) ticket_ = kNever;
      return first > (limit | kLaneBits) ? -1 : static_cast<int>(first & kLaneBits);
    }

   private:
    static constexpr Rank kLaneBits = kWarpSize - 1;
    Rank ticket_;
  };

  struct Walk {
    const Buckets& sorted;
    const Entry<Real>* entries;
    const Box<Real>* boxes;
    Point3<Real> centre;

    [[nodiscard]] Rank bucket_distance(int bucket) const {
      return bucket < sorted.buckets ? bits_of(Box<Real>(boxes[bucket]).distance_to(centre)) : kNever;
    }

    [[nodiscard]] Rank group_distance(int group) const {
      return group < sorted.groups ? bits_of(Box<Real>(boxes[sorted.buckets + group]).distance_to(centre)) : kNever;
    }

    // The boxes of groups overlap, so this picks the one with the bucket whose furthest corner is nearest.
    [[nodiscard]] int home_group() const {
      int home = 0;
      Rank best = kNever / 2;
      Rank nearest = best;
      for (int first = 0; first < sorted.groups && sorted.groups > 1; first += kWarpSize) {
        const Rank own = group_distance(first + lane_index());
        nearest = smaller(nearest, warp_min(own));
        for (uint32 lanes = ballot(own == nearest); lanes != 0; lanes &= lanes - 1) {
          const int group = first + lowest_bit(lanes);
          const int bucket = smaller((group * kGroupBuckets) + lane_index(), sorted.buckets - 1);
          const Rank reach = warp_min(bits_of(Box<Real>(boxes[bucket]).reach_from(centre)));
          home = reach < best ? group : home;
          best = smaller(best, reach);
        }
      }
      return home;
    }

    void visit(int group, SmallestKeys<Ranked<Real>, kPerLane>& nearest) const {
      Queue buckets(bucket_distance((group * kGroupBuckets) + lane_index()));
      for (int lane = 0; (lane = buckets.take(nearest.last().rank)) >= 0;) {
        const Entry<Real> entry = entries[(((group * kGroupBuckets) + lane) * kBucketPoints) + lane_index()];
        nearest.offer({entry.index, bits_of(distance(entry.point, centre))});
      }
    }
  };

  static void run(const Params& params) {
    const Share share(params, blockIdx.x, uniform_warp_index());
    if (share.query >= params.query_count()) return;
    const Buckets& sorted = params.sorted;
    Walk walk{sorted, settled(sorted.entries_of<Real>(share.cloud)), settled(sorted.bucket_boxes<Real>(share.cloud))};
    uint32 query = share.query;
    int home = 0;
    if (params.queries_are_points) {
      // In sorted order, so that the warps of a block find the same buckets in the L1 cache.
      const Entry<Real> entry = walk.entries[share.query];
      walk.centre = entry.point;
      query = entry.index;
      home = share.query / (kGroupBuckets * kBucketPoints);
    } else {
      walk.centre = load_point<T>(params.queries, share.cloud, query);
      home = walk.home_group();
    }

    SmallestKeys<Ranked<Real>, kPerLane> nearest(params.k(), no_neighbour<Real>());
    walk.visit(home, nearest);
    for (int first = 0; first < sorted.groups && sorted.groups > 1; first += kWarpSize) {
      const int own = first + lane_index();
      Queue groups(own == home ? kNever : walk.group_distance(own));
      for (int lane = 0; (lane = groups.take(nearest.last().rank)) >= 0;) walk.visit(first + lane, nearest);
    }
    nearest.for_each([&](int place, Ranked<Real> key) { store_neighbour<T>(params, share.cloud, query, place, key); });
  }
};

}  // namespace jitops::kernels::knn
