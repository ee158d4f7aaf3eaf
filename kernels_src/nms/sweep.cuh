// Settles one chunk of sorted boxes: a box is kept unless an earlier kept box suppresses it.
//
// In every block, thread i stands for box i of the chunk. The blocks share out slices of 32 earlier
// boxes: those kept from earlier chunks, which suppress outright, and the chunk's own, whose overlaps
// are noted. The last block to finish resolves those notes, which is the only sequential step.
// Memory is linear in the boxes, and suppressed boxes cost later chunks nothing.
#pragma once

#include "common/memory.cuh"
#include "nms/settle_warp.cuh"

namespace jitops::kernels::nms {

template <class Real, bool kRotated>
struct Sweep {
  using Params = SweepParams;
  using Box = BoxOf<Real, kRotated>;
  static constexpr int kThreads = kBlockThreads;

  static void compare(const Params& params, const Box& box, int64 label, int kept_before) {
    const Candidate<Box> candidate(box, label, params.rule);
    const int own_slices = ceil_div(params.count, kWarpSize);
    if (warp_index() >= own_slices) return;

    bool suppressed = false;
    const int slices = own_slices + ceil_div(kept_before, kWarpSize);
    for (int slice = static_cast<int>(blockIdx.x); slice < slices; slice += static_cast<int>(gridDim.x)) {
      const bool is_own = slice < own_slices;
      if (is_own && slice > warp_index()) continue;
      const int start = (is_own ? slice : slice - own_slices) * kWarpSize;
      const int count = smaller(kWarpSize, (is_own ? params.count : kept_before) - start);
      const BoxList list = is_own ? params.sorted : params.kept;
      const int at = start + (is_own ? params.first : 0);
      const uint32 found = candidate.suppressors(static_cast<const Box*>(list.boxes) + at,
                                                 list.labels != nullptr ? list.labels + at : nullptr, count);
      if (is_own) {
        params.overlaps[(slice * kChunk) + thread_index()] = slice == warp_index() ? found & lanes_below() : found;
      } else {
        suppressed |= found != 0;
      }
    }
    const uint32 votes = ballot(suppressed);
    if (lane_index() == 0 && votes != 0) atomicOr(&params.progress->suppressed[warp_index()], votes);
  }

  // True in the one block that finishes last, which then sees what all the others wrote.
  static bool finishes_last(Progress& progress) {
    __shared__ bool is_last;
    __syncthreads();
    if (thread_index() == 0) {
      __threadfence();
      is_last = atomicAdd(&progress.blocks_done, 1U) == gridDim.x - 1;
      __threadfence();
    }
    __syncthreads();
    return is_last;
  }

  // As settle_warp, among the block's warps: returns which boxes of slice `lane_index()` survive. Slice k is right
  // after k rounds, but it takes only as many as the longest chain of suppressions has links, which is a handful as a
  // rule.
  static uint32 settle_block(bool alive, const uint32 (&earlier)[kWarpSize], uint32 within) {
    __shared__ Vector<uint32, kWarpSize> guesses[2];
    uint32 kept = 0;
    uint32 suppressors = 0;
    for (int turn = 0;; turn ^= 1) {
      const uint32 own = settle_warp(alive && suppressors == 0, within);
      if (lane_index() == 0) guesses[turn][warp_index()] = own;
      __syncthreads();
      const uint32 guess = guesses[turn][lane_index()];
      if (ballot(guess != kept) == 0) return kept;
      kept = guess;
      suppressors = 0;
#pragma unroll
      for (int slice = 0; slice < kWarpSize; ++slice) suppressors |= earlier[slice] & guesses[turn][slice];
    }
  }

  static void settle(const Params& params, const Box& box, int64 label, int kept_before) {
    const bool exists = thread_index() < params.count;
    const volatile uint32* noted = params.overlaps + thread_index();
    uint32 earlier[kWarpSize];
#pragma unroll
    for (int slice = 0; slice < kWarpSize; ++slice)
      earlier[slice] = exists && slice < warp_index() ? noted[slice * kChunk] : 0;
    const uint32 within = exists ? noted[warp_index() * kChunk] : 0;
    const uint32 index = exists ? params.order[params.first + thread_index()] : 0;
    const uint32 suppressed = lane_index() == 0 ? atomicExch(&params.progress->suppressed[warp_index()], 0U) : 0;
    const bool is_spared = ((from_lane(suppressed, 0) >> lane_index()) & 1) == 0;
    const uint32 kept_in_slice = settle_block(exists && is_spared, earlier, within);

    const uint32 kept = from_lane(kept_in_slice, warp_index());
    const bool alive = ((kept >> lane_index()) & 1) != 0;
    const int in_slice = count_bits(kept_in_slice);
    const int through_slice = kept_before + warp_running_sum(in_slice);
    const int position = from_lane(through_slice - in_slice, warp_index()) + count_bits(kept & lanes_below());
    if (alive && position < params.keep.size[0]) {
      params.kept.put(position, box, label);
      *params.keep.address<int64>(position) = index;
    }
    if (thread_index() == kWarpSize - 1) {
      params.progress->kept = smaller<int64>(through_slice, params.keep.size[0]);
      params.progress->blocks_done = 0;
    }
  }

  static void run(const Params& params) {
    const auto kept_before = static_cast<int>(params.progress->kept);
    const int position = params.first + smaller(thread_index(), params.count - 1);
    const Box box = static_cast<const Box*>(params.sorted.boxes)[position];
    const int64 label = params.sorted.labels != nullptr ? params.sorted.labels[position] : 0;
    if (kept_before == params.keep.size[0]) return;
    compare(params, box, label, kept_before);
    if (finishes_last(*params.progress)) settle(params, box, label, kept_before);
  }
};

}  // namespace jitops::kernels::nms
