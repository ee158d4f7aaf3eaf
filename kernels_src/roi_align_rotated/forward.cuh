// roi_align_rotated's tuned forward pass. The block copies a batch's footprint into shared memory, for as many
// channels as fit; then a thread averages one bin in one cell of channels.
#pragma once

#include "roi_align_rotated/cells.cuh"
#include "roi_align_rotated/footprint.cuh"

namespace jitops::kernels::roi_align_rotated {

template <class T, class Real, bool kPackedMap, bool kPackedOutput>
struct StagedForward {
  using Params = Problem;
  using Sum = Wide<T>;
  static constexpr int kThreads = kBlockThreads;
  static constexpr int kBlocksPerProcessor = 4;  // more leave each too few registers
  static constexpr int kSlab = kForwardCells * kCellChannels<T>;
  static constexpr int kCells = 1792;  // what leaves room for four blocks, and for loads in flight
  static_assert(kCells >= pitch_of(kMaxTaps));

  struct Shared {
    Cell<T> cells[kCells];
    Vector<Sum, kNeighbours> weights[kThreads];  // [sample][bin], so that neighbouring bins avoid each other's banks
    Vector<uint16, kNeighbours> slots[kThreads];
    int bin_offsets[kMaxBins];
    Footprint footprint;
  };

  static Cell<T> average(const Shared& shared, const Batch& batch, int bin, const Cell<T>* pixels) {
    Cell<T> sums{};
#pragma unroll 4
    for (int sample = 0; sample < batch.samples; ++sample) {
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

  static void pool_batch(const Problem& problem, const Slab& slab, const Roi<Real>& roi, const Batch& batch,
                         Shared& shared) {
    const Taps<Sum> taps = shared.footprint.template build<Sum>(problem, roi, batch);
    if (const int bin = thread_index() / batch.samples; bin < batch.bins) {
      const int place = (thread_index() % batch.samples * batch.bins) + bin;
      shared.weights[place] = taps.weight;
      shared.slots[place] = taps.slot;
    }
    if (thread_index() < batch.bins)
      shared.bin_offsets[thread_index()] = batch.offset_of(problem.pooled, thread_index());

    const int pitch = pitch_of(taps.pixels);
    const int channels_per_pass = (1 << highest_bit(kCells / pitch)) * kCellChannels<T>;
    for (int done = 0; done < slab.channels; done += channels_per_pass) {
      const int channels = smaller(channels_per_pass, slab.channels - done);
      const Planes<T, kPackedMap> map(problem.map, roi.image, slab.first_channel + done, channels);
      const Planes<T, kPackedOutput> output(problem.pooled, slab.roi, slab.first_channel + done, channels);
      __syncthreads();
      map.stage(shared.cells, shared.footprint.offsets, taps.pixels);
      __syncthreads();
      for (int item = thread_index(); item < output.groups() * batch.bins; item += kThreads) {
        // Lanes that share a bin read the same pixels, in different banks.
        const auto [group, bin] = Spot::of<true>(item, output.groups(), batch.bins);
        output.store(group, shared.bin_offsets[bin], average(shared, batch, bin, shared.cells + (group * pitch)));
      }
    }
  }

  static void run(const Params& problem) {
    __shared__ Shared shared;
    __shared__ Job<Real> job;
    const Slab slab = Slab::of_block<kSlab>(problem.pooled);
    job.read(problem, slab.roi);
    if (job.samples > 0) {
      return job.for_each_batch(problem.pooled,
                                [&](const Batch& batch) { pool_batch(problem, slab, job.roi, batch, shared); });
    }
    for_each_element(problem.pooled, slab, [&](int channel, int row, int column) {
      const Sum mean =
          job.has_samples ? roi_align::average_bin<T, 1>(job.roi, problem.map, channel, row, column)[0] : job.fill;
      problem.pooled.store<T>(mean, slab.roi, channel, row, column);
    });
  }
};

}  // namespace jitops::kernels::roi_align_rotated
