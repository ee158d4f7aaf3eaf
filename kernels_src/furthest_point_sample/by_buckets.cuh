// Samples a cloud of any size, sorted into buckets. A block takes one cloud.
//
// Each thread watches a run of buckets: it holds their box, and the point among them that is furthest from the samples.
// A new sample that is no nearer to the box than that changes nothing in the run. So after the first few steps, a step
// visits only a handful of runs. The thread's whole warp makes the visit, and neighbouring runs go to different warps.
#pragma once

#include "furthest_point_sample/generic.cuh"
#include "shared/clouds/lanes.cuh"

namespace jitops::kernels::furthest_point_sample {

// A warp loads kBatch buckets at a time.
template <class Real, int kBlockThreads, int kBatch>
struct ByBuckets {
  using Params = Sampling;
  static constexpr int kThreads = kBlockThreads;
  static constexpr int kWarps = kThreads / kWarpSize;

  // The furthest point has the lowest rank.
  struct Candidate {
    Ranked<Real> key;
    Point3<Real> point;

    static Candidate none() { return {{~0U, ~Bits<Real>{0}}, {}}; }
  };

  // Each warp's best candidate.
  struct Offers {
    Ranked<Real> keys[kWarps];
    Entry<Real> entries[kWarps];
  };

  class Runs {
   public:
    explicit Runs(const Params& params)
        : entries_(settled(params.sorted.entries_of<Real>(blockIdx.x) + lane_index())),
          nearest_(settled(static_cast<Real*>(params.nearest) +
                           (int64{blockIdx.x} * params.sorted.buckets * kBucketPoints) + lane_index())),
          buckets_(params.sorted.buckets),
          length_(ceil_div(buckets_, kThreads)) {}

    [[nodiscard]] int first_bucket(int lane) const { return ((lane * kWarps) + warp_index()) * length_; }
    [[nodiscard]] int end_bucket(int lane) const { return smaller(first_bucket(lane) + length_, buckets_); }

    // Returns the lane's best candidate in another lane's run. The first visit has no distances to read.
    template <bool kIsFirst>
    [[nodiscard]] Candidate visit(int lane, const Point3<Real>& sample) const {
      Candidate best = Candidate::none();
      const int end = end_bucket(lane);
      int bucket = first_bucket(lane);
#pragma unroll 1
      do {
        Entry<Real> entries[kBatch];
        Real before[kBatch];
        const auto place = [&](int item) {
          return (item == 0 ? bucket : smaller(bucket + item, end - 1)) * kBucketPoints;
        };
#pragma unroll
        for (int item = 0; item < kBatch; ++item) {
          entries[item] = entries_[place(item)];
          before[item] = kIsFirst ? nearest_at_first(entries[item].point) : nearest_[place(item)];
        }
#pragma unroll
        for (int item = 0; item < kBatch; ++item) {
          const Real nearest = least(before[item], distance(entries[item].point, sample));
          if (kIsFirst || nearest < before[item]) nearest_[place(item)] = nearest;
          const Ranked<Real> key{entries[item].index, ~bits_of(nearest)};
          if (key < best.key) best = {key, entries[item].point};
        }
        bucket += kBatch;
      } while (bucket < end);
      return best;
    }

   private:
    const Entry<Real>* entries_;
    Real* nearest_;
    int buckets_;
    int length_;
  };

  struct Watcher {
    Box<Real> box = Box<Real>::empty();
    Candidate candidate = Candidate::none();
    bool leads_warp = false;

    // Visits the runs of those lanes.
    template <bool kIsFirst>
    void update(const Runs& runs, uint32 lanes, const Point3<Real>& sample) {
      while (lanes != 0) {
        const int lane = highest_bit(lanes);
        lanes ^= 1U << lane;
        const Candidate own = runs.template visit<kIsFirst>(lane, sample);
        const int source = first_lane(own.key);
        const Candidate best{from_lane(own.key, source), from_lane(own.point, source)};
        if (lane_index() == lane) candidate = best;
      }
      leads_warp = lane_index() == first_lane(candidate.key);
    }
  };

  static void run(const Params& params) {
    // Steps take turns at the two, so that a fast warp does not overwrite what a slow one has yet to read.
    __shared__ Offers all_offers[2];
    const Runs runs(params);
    Watcher watcher;
    for (int bucket = runs.first_bucket(lane_index()); bucket < runs.end_bucket(lane_index()); ++bucket) {
      watcher.box = watcher.box.with(params.sorted.bucket_boxes<Real>(blockIdx.x)[bucket]);
    }
    const bool has_run = runs.first_bucket(lane_index()) < params.sorted.buckets;
    watcher.template update<true>(runs, ballot(has_run), first_point(params));
    int64* output = params.samples.address<int64>(blockIdx.x, 0);
    if (thread_index() == 0) *output = 0;

    for (int step = 1; step < static_cast<int>(params.samples.size[1]); ++step) {
      Offers& offers = all_offers[step % 2];
      if (watcher.leads_warp) {
        offers.keys[warp_index()] = watcher.candidate.key;
        offers.entries[warp_index()] = {watcher.candidate.point, static_cast<uint32>(watcher.candidate.key.index)};
      }
      __syncthreads();
      const Ranked<Real> offer = lane_index() < kWarps ? offers.keys[lane_index()] : Candidate::none().key;
      const Entry<Real> sample = offers.entries[first_lane(offer)];
      const uint32 reached = ballot(bits_of(watcher.box.distance_to(sample.point)) < ~watcher.candidate.key.rank);
      output += params.samples.stride[1];
      if (thread_index() == 0) *output = sample.index;
      if (reached != 0) watcher.template update<false>(runs, reached, sample.point);
    }
  }

  static Point3<Real> first_point(const Params& params) {
    const auto read = [&](int axis) { return params.points.read<Real>(blockIdx.x, 0, axis); };
    return {read(0), read(1), read(2)};
  }
};

}  // namespace jitops::kernels::furthest_point_sample
