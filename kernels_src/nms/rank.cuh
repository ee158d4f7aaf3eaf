// A stable sort by ranking: a box's place is the number of boxes that precede it.
//
// A block ranks 32 boxes, one to a lane. Its warps share out the boxes to compare them with, and add up
// their counts. The first pass counts within short runs, which is the whole job for a few thousand
// boxes; each further pass joins 32 sorted runs, by binary search.
#pragma once

#include "common/warp.cuh"
#include "nms/params.cuh"

namespace jitops::kernels::nms {

template <class Real, bool kRotated, class Score, bool kMerge>
struct Rank {
  using Params = RankParams;
  using Box = BoxOf<Real, kRotated>;
  using Key = KeyOf<Score>;
  static constexpr int kThreads = kBlockThreads;

  static Key key_at(const Params& params, int position) {
    if constexpr (kMerge) return static_cast<const Key*>(params.from.keys)[position];
    return sort_key(params.scores.read<Score>(position));
  }

  // Ties go to the earlier box. Only among the block's own boxes does that differ from lane to lane.
  static int count_directly(const Params& params, Key key, int position, int first, int end) {
    const auto own_start = static_cast<int>(blockIdx.x * kWarpSize);
    int before = 0;
    for (int start = first + (warp_index() * kWarpSize); start < end; start += kThreads) {
      const Key loaded = start + lane_index() < end ? key_at(params, start + lane_index()) : ~Key{0};
      const Key bound = key + (start < own_start ? 1 : 0);
#pragma unroll
      for (int lane = 0; lane < kWarpSize; ++lane) before += from_lane(loaded, lane) < bound ? 1 : 0;
      if (start != own_start) continue;
#pragma unroll
      for (int lane = 0; lane < kWarpSize; ++lane)
        before += from_lane(loaded, lane) == key && start + lane < position ? 1 : 0;
    }
    return before;
  }

  static int count_by_search(const Params& params, Key key, int position, int first, int end) {
    const int sorted_length = params.run_length / kMergeWays;
    const int start = smaller(first + (warp_index() * sorted_length), end);
    int length = smaller(sorted_length, end - start);
    if (position >= start && position < start + length) return position - start;
    const Key bound = key + (start < position ? 1 : 0);  // ties go to the earlier run
    int before = 0;
    while (length > 0) {
      const int half = length / 2;
      const bool precedes = key_at(params, start + before + half) < bound;
      before += precedes ? half + 1 : 0;
      length = precedes ? length - half - 1 : half;
    }
    return before;
  }

  static void run(const Params& params) {
    __shared__ int counts[kWarpSize][kWarpSize];
    const int own = static_cast<int>(blockIdx.x * kWarpSize) + lane_index();
    const int position = smaller(own, params.count - 1);
    const int first = position / params.run_length * params.run_length;
    const int end = smaller(first + params.run_length, params.count);
    const Key key = key_at(params, position);

    // Loaded now, so that the wait for them hides behind the counting.
    const bool is_last_pass = params.run_length >= params.count;
    const uint32 index = kMerge ? params.from.indices[position] : position;
    const Box box = is_last_pass && warp_index() == 0 ? Box::read(params.boxes, index, params.rule) : Box{};

    counts[warp_index()][lane_index()] =
        kMerge ? count_by_search(params, key, position, first, end) : count_directly(params, key, position, first, end);
    __syncthreads();
    static_assert(sizeof(Progress) <= kThreads * sizeof(uint32));
    if (is_last_pass && blockIdx.x == 0 && threadIdx.x < sizeof(Progress) / sizeof(uint32))
      reinterpret_cast<uint32*>(params.progress)[threadIdx.x] = 0;
    if (warp_index() > 0 || own != position) return;

    int rank = first;
#pragma unroll
    for (int warp = 0; warp < kWarpSize; ++warp) rank += counts[warp][lane_index()];
    params.to.indices[rank] = index;
    if (is_last_pass) {
      params.sorted.put(rank, box, params.sorted.labels != nullptr ? *params.labels.address<int64>(index) : 0);
    } else {
      static_cast<Key*>(params.to.keys)[rank] = key;
    }
  }
};

}  // namespace jitops::kernels::nms
