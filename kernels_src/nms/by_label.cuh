// Suppression for sorted boxes with many labels. Boxes with different labels never interact, so the labels are dealt
// into buckets, and one block settles each bucket alone. The sweep would compare every box with all that were kept.
//
//   1. CountBuckets finds each box's bucket. The host reads the largest size, and takes the sweep if that is too large.
//   2. SettleBucket picks out a bucket's boxes, which are then in order already, and settles them 32 at a time.
//   3. CollectKept lists the boxes that were kept, in order.
#pragma once

#include "common/block.cuh"
#include "common/memory.cuh"
#include "nms/settle_warp.cuh"

namespace jitops::kernels::nms {

// A block takes one stretch of the boxes.
struct CountBuckets {
  using Params = BucketParams;
  static constexpr int kThreads = kBucketThreads;

  static void run(const Params& params) {
    __shared__ int sizes[kThreads];
    sizes[thread_index()] = 0;
    __syncthreads();
    const int start = static_cast<int>(blockIdx.x) * params.stretch;
    const int64 first_label = params.sorted.labels[0];
    bool is_mixed = false;
    for (int position = start + thread_index(); position < start + params.stretch; position += kThreads) {
      const bool exists = position < params.count;
      const int64 label = exists ? params.sorted.labels[position] : first_label;
      is_mixed |= label != first_label;
      const int bucket = exists ? static_cast<int>(static_cast<uint64>(label) % kBuckets) : kBuckets;
      params.buckets[position] = bucket;
      if (exists) atomicAdd(&sizes[bucket], 1);
    }
    __syncthreads();
    const int own = sizes[thread_index()];
    const int so_far = own > 0 ? atomicAdd(&params.progress->tally.sizes[thread_index()], own) + own : 0;
    const int largest = warp_reduce(so_far, larger<int>);
    if (lane_index() == 0 && largest > 0)
      atomicMax(&params.progress->tally.census.largest, static_cast<uint32>(largest));
    if (ballot(is_mixed) != 0 && lane_index() == 0) atomicOr(&params.progress->tally.census.is_mixed, 1U);
  }
};

// The sum of the first `count` numbers, of which there are no more than threads. The whole block must call this.
inline int sum_of_first(const int* numbers, int count) {
  __shared__ int total;
  if (thread_index() == 0) total = 0;
  __syncthreads();
  const int part = team_sum(thread_index() < count ? numbers[thread_index()] : 0, kWarpSize);
  if (lane_index() == 0) atomicAdd(&total, part);
  __syncthreads();
  return total;
}

template <class Real, bool kRotated>
struct SettleBucket {
  using Params = BucketParams;
  using Box = BoxOf<Real, kRotated>;
  static constexpr int kThreads = kBucketThreads;
  static constexpr int kBlocksPerSm = 2;

  // Each thread searches its own part of the boxes twice: to count the members, and to list them.
  static void find_members(const Params& params, Member* members) {
    __shared__ int warp_sums[kThreads / kWarpSize];
    using Run = Vector<uint32, kQuad>;
    constexpr int kRunLength = sizeof(Run);
    const int length = next_multiple(ceil_div(params.count, kThreads), kRunLength);
    const int end = smaller((thread_index() + 1) * length, params.count);
    const auto for_each_member = [&](const auto& visit) {
#pragma unroll 2
      for (int first = thread_index() * length; first < end; first += kRunLength) {
        const Run run = *reinterpret_cast<const Run*>(params.buckets + first);
        uint32 matches = 0;
#pragma unroll
        for (int byte = 0; byte < kRunLength; ++byte)
          matches |= (run[byte / 4] >> (byte % 4 * 8) & 0xff) == blockIdx.x ? 1U << byte : 0;
        for (; matches != 0; matches &= matches - 1) visit(first + lowest_bit(matches));
      }
    };
    int found = 0;
    for_each_member([&](int /*position*/) { ++found; });
    int next = block_sum_before(found, warp_sums);
    for_each_member([&](int position) { members[next++] = {position, 0, true}; });
  }

  static void run(const Params& params) {
    const int size = params.progress->tally.sizes[blockIdx.x];
    if (size == 0) return;
    const int start = sum_of_first(params.progress->tally.sizes, static_cast<int>(blockIdx.x));
    Member* members = params.members + start;
    Box* boxes = static_cast<Box*>(params.grouped.boxes) + start;
    int64* labels = params.grouped.labels + start;
    const auto suppressors = [&](int own, int first, uint32 among) {
      return Candidate<Box>(boxes[own], labels[own], params.rule)
          .suppressors(boxes + first, labels + first, smaller(kWarpSize, size - first), among);
    };

    find_members(params, members);
    __syncthreads();
    for (int own = thread_index(); own < size; own += kThreads) {
      boxes[own] = static_cast<const Box*>(params.sorted.boxes)[members[own].position];
      labels[own] = params.sorted.labels[members[own].position];
    }
    __syncthreads();
    for (int own = thread_index(); own < size; own += kThreads)
      members[own].within = suppressors(own, own - lane_index(), lanes_below());

    for (int first = 0; first < size; first += kWarpSize) {
      __syncthreads();
      // Every warp settles the slice for itself, which spares a second barrier.
      const bool exists = first + lane_index() < size;
      const Member member = exists ? members[first + lane_index()] : Member{};
      const uint32 kept = settle_warp(member.is_alive, member.within);
      if (exists && warp_index() == kThreads / kWarpSize - 1) {
        const bool is_kept = (kept >> lane_index() & 1) != 0;
        params.is_kept[member.position] = is_kept;
        if (is_kept) atomicAdd(&params.progress->tally.kept[member.position / params.stretch], 1);
      }
      for (int own = first + kWarpSize + thread_index(); kept != 0 && own < size; own += kThreads) {
        if (members[own].is_alive && suppressors(own, first, kept) != 0) members[own].is_alive = false;
      }
    }
  }
};

// A block takes one stretch of the boxes.
struct CollectKept {
  using Params = BucketParams;
  static constexpr int kThreads = kBucketThreads;

  static void run(const Params& params) {
    __shared__ int warp_sums[kThreads / kWarpSize];
    const int length = params.stretch / kThreads;
    const int first = (static_cast<int>(blockIdx.x) * params.stretch) + (thread_index() * length);
    const int end = smaller(first + length, params.count);
    int own = 0;
    for (int position = first; position < end; ++position) own += params.is_kept[position] ? 1 : 0;
    int next = sum_of_first(params.progress->tally.kept, static_cast<int>(blockIdx.x));
    next += block_sum_before(own, warp_sums);
    for (int position = first; position < end; ++position) {
      if (params.is_kept[position]) *params.keep.address<int64>(next++) = params.order[position];
    }
    if (blockIdx.x == gridDim.x - 1 && thread_index() == kThreads - 1) params.progress->kept = next;
  }
};

}  // namespace jitops::kernels::nms
