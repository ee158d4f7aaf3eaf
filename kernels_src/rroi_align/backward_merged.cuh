// rroi_align's backward pass with one atomic addition per roi and pixel, where the generic kernel makes one
// per tap. A block owns one roi and kSlab channels. It chains the taps that share a pixel into a list, once
// for all channels; a thread then adds up one pixel's list, and neighbouring threads add to neighbouring pixels.
#pragma once

#include "rroi_align/geometry.cuh"

#if defined(__CUDA_ARCH__) || defined(JITOPS_EMULATOR)
#include "common/warp.cuh"
#endif

namespace jitops::kernels::rroi_align {

inline constexpr int kMergeThreads = 256;
inline constexpr int kMergeSlab = 16;
inline constexpr int kMaxMergedBins = 1024;

#if defined(__CUDA_ARCH__) || defined(JITOPS_EMULATOR)

template <class T, class Real>
struct MergedBackward {
  using Params = Problem;
  using Sum = Wide<T>;
  static constexpr int kThreads = kMergeThreads;
  static constexpr int kBlocksPerSm = 4;
  static constexpr int kSlab = kMergeSlab;
  static constexpr int kBatch = 8;  // channels that share one walk along a list
  static constexpr int kLeastLists = 128;
  static constexpr int kWarps = kThreads / kWarpSize;
  static constexpr int kPixelsPerPass = 2048;
  static constexpr int kEnd = -1;

  // The pixels that a roi's taps span, numbered row by row.
  struct Patch {
    int top = 1 << 30;
    int left = 1 << 30;
    int bottom = 0;
    int right = 0;

    void include(const Patch& other) {
      *this = {smaller(top, other.top), smaller(left, other.left), larger(bottom, other.bottom),
               larger(right, other.right)};
    }
    [[nodiscard]] int width() const { return right - left; }
    [[nodiscard]] int pixels() const { return bottom > top ? (bottom - top) * width() : 0; }
  };

  // A Sample in two compact parts: one for adding up a list, one for making it.
  struct Source {
    int offset;  // of its bin, within a channel of the gradient
    float weight;
  };
  struct Footprint {
    uint16 top;
    uint16 left;
    uint8 rows;
    uint8 columns;
  };

  struct Shared {
    Source sources[kMaxMergedBins];
    Footprint footprints[kMaxMergedBins];
    int16 next_tap[4 * kMaxMergedBins];
    int first_tap[kPixelsPerPass];
    int warp_patches[kWarps][4];
  };

  static Patch place_samples(const Problem& problem, const Lattice<Real>& lattice, int bins, Shared& shared) {
    const View<4>& grad = problem.pooled;
    Patch patch;
    for (int bin = thread_index(); bin < bins; bin += kThreads) {
      int row = bin;
      const int column = peel(row, static_cast<int>(grad.size[3]));
      const Sample sample = lattice.sample(problem.map, row, column);
      const auto [rows, columns] = sample;
      shared.sources[bin] = {static_cast<int>((row * grad.stride[2]) + (column * grad.stride[3])), sample.weight()};
      shared.footprints[bin] = {static_cast<uint16>(rows.first), static_cast<uint16>(columns.first),
                                static_cast<uint8>(rows.count), static_cast<uint8>(columns.count)};
      if (sample.is_empty()) continue;
      patch.include({rows.first, columns.first, rows.first + rows.count, columns.first + columns.count});
    }
    const auto least = [](int value) { return warp_reduce(value, [](int a, int b) { return smaller(a, b); }); };
    const int limits[]{least(patch.top), least(patch.left), -least(-patch.bottom), -least(-patch.right)};
    if (lane_index() == 0) {
      for (int side = 0; side < 4; ++side) shared.warp_patches[warp_index()][side] = limits[side];
    }
    __syncthreads();
    for (const auto& other : shared.warp_patches) patch.include({other[0], other[1], other[2], other[3]});
    return patch;
  }

  // Calls visit(y, x) if the tap exists.
  template <class Visit>
  static void locate(const Shared& shared, int tap, const Visit& visit) {
    const Footprint footprint = shared.footprints[tap / 4];
    const int down = tap / 2 % 2;
    const int across = tap % 2;
    if (down < footprint.rows && across < footprint.columns) visit(footprint.top + down, footprint.left + across);
  }

  // Each pixel has `copies` lists, a power of two.
  static void chain_taps(const Patch& patch, int first_pixel, int pixels, int copies, int bins, Shared& shared) {
    for (int list = thread_index(); list < pixels * copies; list += kThreads) shared.first_tap[list] = kEnd;
    __syncthreads();
    for (int tap = thread_index(); tap < 4 * bins; tap += kThreads) {
      locate(shared, tap, [&](int y, int x) {
        const int pixel = ((y - patch.top) * patch.width()) + (x - patch.left) - first_pixel;
        if (pixel < 0 || pixel >= pixels) return;
        const int list = (((tap / 4) & (copies - 1)) * pixels) + pixel;
        shared.next_tap[tap] = static_cast<int16>(atomicExch(&shared.first_tap[list], tap));
      });
    }
    __syncthreads();
  }

  static void add_list(const Problem& problem, const Shared& shared, int tap, const T* grad, Sum* sum, int channels) {
    const auto grad_stride = static_cast<int>(problem.pooled.stride[1]);
    const auto sum_stride = static_cast<int>(problem.map.stride[1]);
    Sum totals[kBatch]{};
    for (; tap != kEnd; tap = shared.next_tap[tap]) {
      const Source source = shared.sources[tap / 4];
      const T* bin = settled(grad + source.offset);
#pragma unroll
      for (int member = 0; member < kBatch; ++member) {
        const T value = bin[smaller(member, channels - 1) * grad_stride];
        totals[member] = multiply_add(Sum{source.weight}, widen(value), totals[member]);
      }
    }
#pragma unroll
    for (int member = 0; member < kBatch; ++member) {
      if (member < channels) atomic_add(settled(sum) + (member * sum_stride), totals[member]);
    }
  }

  static void run(const Problem& problem) {
    __shared__ Shared shared;
    const View<4>& grad = problem.pooled;
    const auto all_channels = static_cast<int>(grad.size[1]);
    const auto bins = static_cast<int>(grad.size[2] * grad.size[3]);
    uint32 roi = blockIdx.x;
    const int first_channel = peel(roi, ceil_div(all_channels, kSlab)) * kSlab;
    const int end_channel = smaller(first_channel + kSlab, all_channels);
    const pooling::Box<Real, kBoxColumns> box(problem, roi);
    if (!box.is_usable) return;

    const Lattice<Real> lattice(problem, box.row);
    const Patch patch = place_samples(problem, lattice, bins, shared);
    const auto add = [&](int tap, int channel, int y, int x) {
      add_list(problem, shared, tap, grad.address<T>(roi, channel, 0, 0),
               problem.map.address<Sum>(box.image, channel, y, x), end_channel - channel);
    };
    // Bins this far apart share no pixel, and most of their patch is empty.
    if (magnitude(lattice.side) >= 2) {
      for (int tap = thread_index(); tap < 4 * bins; tap += kThreads) {
        shared.next_tap[tap] = kEnd;
        locate(shared, tap, [&](int y, int x) {
          for (int channel = first_channel; channel < end_channel; channel += kBatch) add(tap, channel, y, x);
        });
      }
      return;
    }
    for (int first_pixel = 0; first_pixel < patch.pixels(); first_pixel += kPixelsPerPass) {
      const int pixels = smaller(kPixelsPerPass, patch.pixels() - first_pixel);
      // A tiny roi would leave a few threads with very long lists.
      const int copies = 1 << highest_bit(larger(kLeastLists / pixels, 1));
      chain_taps(patch, first_pixel, pixels, copies, bins, shared);
      const int lists = pixels * copies;
      for (int item = thread_index(); item < lists * ceil_div(end_channel - first_channel, kBatch); item += kThreads) {
        uint32 batch = item;
        const int list = peel(batch, lists);
        const int tap = shared.first_tap[list];
        if (tap == kEnd) continue;
        locate(shared, tap, [&](int y, int x) { add(tap, first_channel + (batch * kBatch), y, x); });
      }
      __syncthreads();
    }
  }
};

#endif

}  // namespace jitops::kernels::rroi_align
