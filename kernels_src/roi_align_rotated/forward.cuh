// roi_align_rotated's usual forward pass. The block copies a batch's footprint into shared memory, for as many
// channels as fit; then a thread averages one bin in one cell of channels.
#pragma once

#include "roi_align_rotated/cells.cuh"
#include "roi_align_rotated/footprint.cuh"
#include "roi_align_rotated/team.cuh"

namespace jitops::kernels::roi_align_rotated {

template <class T, class Real, bool kPackedMap, bool kPackedPooled>
struct StagedForward {
  using Params = Problem;
  using Sum = Wide<T>;
  static constexpr int kThreads = kBlockThreads;
  static constexpr int kBlocksPerSm = 4;  // more leave each too few registers
  static constexpr int kCells = 1536;     // what leaves room for four blocks, and for loads in flight
  static constexpr int kBankCells = 8;    // that one access to shared memory can serve
  static_assert(kCells % kThreads == 0 && kCells >= kMaxTaps + (2 * kBankCells) + pitch_of(kMaxBins));

  struct Shared {
    Cell<T> cells[kCells];
    Vector<Sum, kNeighbours> weights[kThreads];  // [sample][bin], so that neighbouring bins avoid each other's banks
    Vector<uint16, kNeighbours> slots[kThreads];
    int bin_offsets[kMaxBins];
    Footprint footprint;
  };

  // Over every `step`th sample from `first`.
  static Cell<T> average(const Shared& shared, const Batch& batch, int bin, int first, int step,
                         const Cell<T>* pixels) {
    Cell<T> sums{};
#pragma unroll 4
    for (int sample = first; sample < batch.samples; sample += step) {
      const auto slots = bit_cast<Vector<uint16, kNeighbours>>(
          load_packed<kNeighbours>(shared.slots[(sample * batch.bins) + bin].item));
      const Vector<Sum, kNeighbours> weights = shared.weights[(sample * batch.bins) + bin];
      if (slots[0] == kNoSlot) continue;
#pragma unroll
      for (int tap = 0; tap < kNeighbours; ++tap) {
        const Cell<T> pixel = pixels[slots[tap]];
        add_scaled(sums, weights[tap], pixel);
      }
    }
    return sums;
  }

  // How a pass over some of the slab's channels divides `cells`: the pixels of each group, and then its means.
  struct Plan {
    int log_groups;
    int log_lanes;  // that share a bin: one for each group, or several if a batch has a few bins of many samples
    int pitch;
    int means_pitch;

    Plan(int pixels, const Batch& batch, int channels) : means_pitch(kPackedPooled ? 0 : pitch_of(batch.bins)) {
      const int fitting = kCells / (pixels + kBankCells + means_pitch);
      log_groups = highest_bit(smaller(fitting, (2 * ceil_div(channels, kCellChannels<T>)) - 1));
      const int spare = highest_bit(smaller(kThreads / batch.bins, kWarpSize));
      log_lanes = batch.samples > 4 ? larger(log_groups, spare) : log_groups;
      // An odd multiple of this spreads a pixel's groups evenly over the banks, and leaves the gaps to other pixels.
      const int skew = larger(kBankCells >> log_groups, 1);
      pitch = ((pixels + skew - 1) & -(2 * skew)) + skew;
    }
  };

  // Lanes that share a bin read the same pixels, in different banks. For a planar output their means then turn the
  // corner in shared memory, so that a warp's stores run along the bins.
  static void pool_pass(const Planes<T, kPackedPooled>& output, const Batch& batch, const Plan& plan, Shared& shared) {
    Cell<T>* const means = shared.cells + (plan.pitch << plan.log_groups);
    const int lanes = 1 << plan.log_lanes;
    const int group = thread_index() & ((1 << plan.log_groups) - 1);
    const int part = (thread_index() & (lanes - 1)) >> plan.log_groups;
#pragma unroll 1
    for (int first = 0; first < batch.bins; first += kThreads >> plan.log_lanes) {
      const int bin = first + (thread_index() >> plan.log_lanes);
      const bool exists = bin < batch.bins && group < output.groups();
      Cell<T> mean{};
      if (exists)
        mean = average(shared, batch, bin, part, lanes >> plan.log_groups, shared.cells + (group * plan.pitch));
#pragma unroll 1
      for (int distance = 1 << plan.log_groups; distance < lanes; distance *= 2) {
#pragma unroll
        for (Sum& sum : mean.item) sum += __shfl_xor_sync(kAllLanes, sum, distance);
      }
      if (!exists || part > 0) continue;
      if constexpr (kPackedPooled) {
        output.store(group, shared.bin_offsets[bin], mean);
      } else {
        means[(group * plan.means_pitch) + bin] = mean;
      }
    }
    __syncthreads();
    const int bin = thread_index() % kMaxBins;
    if (kPackedPooled || bin >= batch.bins) return;
#pragma unroll 1
    for (int group = thread_index() / kMaxBins; group < output.groups(); group += kThreads / kMaxBins) {
      output.store(group, shared.bin_offsets[bin], means[(group * plan.means_pitch) + bin]);
    }
  }

  static void pool_batch(const Problem& problem, const Slab& slab, const Roi<Real>& roi, const Batch& batch,
                         Shared& shared) {
    const Taps<Sum> taps = shared.footprint.template build<Sum>(problem, roi, batch);
    if (const int bin = thread_index() / batch.samples; bin < batch.bins) {
      const int place = (thread_index() % batch.samples * batch.bins) + bin;
      shared.weights[place] = taps.weight;
      shared.slots[place] = taps.slot;
    }
    if (thread_index() < batch.bins)
      shared.bin_offsets[thread_index()] = batch.offset_of_bin(problem.pooled, thread_index());

    const Plan plan(taps.pixels, batch, slab.channels);
    const int channels_per_pass = kCellChannels<T> << plan.log_groups;
    __syncthreads();
    for (int done = 0; done < slab.channels; done += channels_per_pass) {
      const int channels = smaller(channels_per_pass, slab.channels - done);
      const Planes<T, kPackedMap> map(problem.map, roi.image, slab.first_channel + done, channels);
      map.template stage<kCells / kThreads>(shared.cells, plan.pitch, shared.footprint.offsets, taps.pixels,
                                            plan.log_groups);
      __syncthreads();
      pool_pass({problem.pooled, slab.roi, slab.first_channel + done, channels}, batch, plan, shared);
    }
  }

  static void run(const Params& problem) {
    __shared__ Shared shared;

    const Slab slab = Slab::of_block(problem.pooled, problem.channel_group);
    const auto& job = Job<Real>::of_block(problem, slab.roi);
    if (job.has_samples && job.samples <= kThreads) {
      return job.for_each_batch(problem.pooled,
                                [&](const Batch& batch) { pool_batch(problem, slab, job.roi, batch, shared); });
    }
    for_each_bin<kCellChannels<T>>(problem.pooled, slab,
                                   [&](const pooling::Bin& bin) { Team<T, kPackedMap>::pool(problem, job, bin); });
  }
};

}  // namespace jitops::kernels::roi_align_rotated
