// roi_align_rotated's backward pass as a scatter. The block copies a batch's gradient into shared memory, and chains
// together the taps of each pixel. A thread then sums one pixel's chain in a few cells of channels, so that a
// pixel costs one atomic addition however many samples touch it, and a warp's additions run along rows.
#pragma once

#include "roi_align_rotated/cells.cuh"
#include "roi_align_rotated/footprint.cuh"
#include "roi_align_rotated/team.cuh"

namespace jitops::kernels::roi_align_rotated {

template <class T, class Real, bool kPackedMap, bool kPackedPooled>
struct ChainedBackward {
  using Params = Problem;
  using Sum = Wide<T>;
  static constexpr int kThreads = kBlockThreads;
  static constexpr int kBlocksPerSm = 4;

  static constexpr int kCellsPerThread = 2;  // that share one walk along a chain

  struct alignas(8) Link {
    Sum weight;
    uint16 bin;
    uint16 next;
  };

  struct Shared {
    Cell<T> cells[kBackwardCells * pitch_of(kMaxBins)];
    Link links[kMaxTaps];
    int chains[kMaxTaps];  // the first link of each pixel
    int bin_offsets[kMaxBins];
    Footprint footprint;
  };

  // A thread's groups are `step` apart, so that neighbouring lanes can have neighbouring channels.
  static void add_pixel(const Shared& shared, const Planes<Sum, kPackedMap>& sums, Spot spot, int step, int pitch) {
    Cell<T> totals[kCellsPerThread]{};
    for (int next = shared.chains[spot.place]; next != kNoSlot;) {
      const Link link = shared.links[next];
      next = link.next;
#pragma unroll
      for (int own = 0; own < kCellsPerThread; ++own) {
        const Cell<T> grad = shared.cells[(smaller(spot.group + (own * step), sums.groups() - 1) * pitch) + link.bin];
        add_scaled(totals[own], link.weight, grad);
      }
    }
#pragma unroll
    for (int own = 0; own < kCellsPerThread; ++own) {
      const int group = spot.group + (own * step);
      if (group < sums.groups()) sums.add(group, shared.footprint.offsets[spot.place], totals[own]);
    }
  }

  static void spread_batch(const Problem& problem, const Slab& slab, const Roi<Real>& roi, const Batch& batch,
                           Shared& shared) {
    if (batch.first_bin > 0) __syncthreads();
    for (int slot = thread_index(); slot < kMaxTaps; slot += kThreads) shared.chains[slot] = kNoSlot;
    if (thread_index() < batch.bins)
      shared.bin_offsets[thread_index()] = batch.offset_of_bin(problem.pooled, thread_index());
    const Taps<Sum> taps = shared.footprint.template build<Sum>(problem, roi, batch);
    const auto bin = static_cast<uint16>(thread_index() / batch.samples);
#pragma unroll
    for (int tap = 0; tap < kNeighbours; ++tap) {
      if (taps.slot[0] == kNoSlot) break;
      const int link = (tap * kThreads) + thread_index();
      shared.links[link] = {taps.weight[tap], bin,
                            static_cast<uint16>(atomicExch(&shared.chains[taps.slot[tap]], link))};
    }
    const Planes<T, kPackedPooled> grad(problem.pooled, slab.roi, slab.first_channel, slab.channels);
    grad.template stage<kBackwardCells * kMaxBins / kThreads>(shared.cells, pitch_of(batch.bins), shared.bin_offsets,
                                                              batch.bins, highest_bit(kBackwardCells));
    __syncthreads();

    const Planes<Sum, kPackedMap> sums(problem.map, roi.image, slab.first_channel, slab.channels);
    const int step = ceil_div(sums.groups(), kCellsPerThread);
    for (int item = thread_index(); item < step * taps.pixels; item += kThreads) {
      add_pixel(shared, sums, Spot::of<kPackedMap>(item, step, taps.pixels), step, pitch_of(batch.bins));
    }
  }

  static void run(const Params& problem) {
    __shared__ Shared shared;

    const Slab slab = Slab::of_block(problem.pooled, problem.channel_group);
    const auto& job = Job<Real>::of_block(problem, slab.roi);
    if (!job.has_samples) return;
    if (job.samples <= kThreads) {
      return job.for_each_batch(problem.pooled,
                                [&](const Batch& batch) { spread_batch(problem, slab, job.roi, batch, shared); });
    }
    for_each_bin<kCellChannels<T>>(
        problem.pooled, slab, [&](const pooling::Bin& bin) { Team<T, kPackedMap>::spread(problem, job.roi, bin); });
  }
};

}  // namespace jitops::kernels::roi_align_rotated
