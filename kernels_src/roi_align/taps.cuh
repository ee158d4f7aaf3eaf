// What the tuned forward kernels share. Averaging is separable:
//
//   output[p, q] = sum over row taps i of p, column taps j of q: weight[i] * weight[j] * map[pixel[i], pixel[j]]
//
// A block works the taps out once, merging those that name the same pixel, and uses them for many channels.
#pragma once

#include "common/warp.cuh"
#include "roi_align/params.cuh"
#include "shared/pooling/slab.cuh"

namespace jitops::kernels::roi_align {

// Taps are read four at a time, so that four loads can be in flight.
inline constexpr int kTapBatch = 4;

template <class Sum>
struct TapBatch {
  Vector<int, kTapBatch> pixel;  // -1 past the last tap, which is never loaded: 0 * infinity is not 0
  Vector<Sum, kTapBatch> weight;
};

template <class Sum, int kBins, int kMaxTaps>
struct AxisTaps {
  static constexpr int kBatches = kMaxTaps / kTapBatch;
  static_assert(kBins <= kWarpSize && kMaxTaps % kTapBatch == 0);

  TapBatch<Sum> batches[kBins][kBatches];
  int first_pixel;
  int last_pixel;  // below first_pixel if no sample is inside the map
  bool fits;

  // One warp builds an axis, a lane to a bin.
  template <class Real>
  void build(const Axis<Real>& axis) {
    // Adaptive samples are at most a pixel apart. The host vouches for a fixed number of them.
    const bool room = !axis.adaptive || axis.samples + 2 <= kMaxTaps;
    int lowest = axis.size;
    int highest = -1;
    if (const int bin = lane_index(); room && bin < kBins) {
#pragma unroll
      for (int batch = 0; batch < kBatches; ++batch) batches[bin][batch] = {{{-1, -1, -1, -1}}, {}};
      const SampleRange<Real> range{0, static_cast<int>(axis.samples)};
      const Real share = 1 / axis.samples;
      int count = 0;
      for (int index = 0; index < range.count; ++index) {
        const Sample<Real> sample = axis.sample(bin, range, index);
        if (!sample.inside) continue;
        add(bin, count, sample.low, static_cast<Sum>((1 - sample.fraction) * share));
        add(bin, count, sample.high, static_cast<Sum>(sample.fraction * share));
        lowest = smaller(lowest, sample.low);
        highest = larger(highest, sample.high);
      }
    }
    lowest = warp_reduce(lowest, smaller<int>);
    highest = warp_reduce(highest, larger<int>);
    if (lane_index() == 0) {
      first_pixel = lowest;
      last_pixel = highest;
      fits = room;
    }
  }

  template <class Visit>
  void for_each_batch(int bin, const Visit& visit) const {
    for (int batch = 0; batch < kBatches; ++batch) {
      const TapBatch<Sum> taps = batches[bin][batch];
      if (batch > 0 && taps.pixel[0] < 0) break;
      visit(taps);
    }
  }

 private:
  // Samples move one way, so a repeated pixel is one of the last two.
  void add(int bin, int& count, int pixel, Sum weight) {
    int tap = larger(count - 2, 0);
    while (tap < count && batches[bin][tap / kTapBatch].pixel[tap % kTapBatch] != pixel) ++tap;
    batches[bin][tap / kTapBatch].pixel[tap % kTapBatch] = pixel;
    batches[bin][tap / kTapBatch].weight[tap % kTapBatch] += weight;
    count = larger(count, tap + 1);
  }
};

template <class Sum, int kRows, int kColumns, int kMaxTaps>
struct RoiTaps {
  AxisTaps<Sum, kRows, kMaxTaps> rows;
  AxisTaps<Sum, kColumns, kMaxTaps> columns;
  int64 image;
  int level;
  bool has_samples;

  // Whether teams will pool the roi, since one block would take far longer over it than over the others.
  [[nodiscard]] bool leave_to_teams(uint32* large_rois, const Slab& slab) const {
    if (kMaxTaps == kTapBatch || large_rois == nullptr || !has_samples || (rows.fits && columns.fits)) return false;
    if (slab.first_channel == 0 && thread_index() == 0) large_rois[1 + atomicAdd(large_rois, 1)] = slab.roi;
    return true;
  }

  // For the whole block. Returns false if the roi has no taps, or too many.
  template <class Real>
  bool build(const Pooling& pooling, int index) {
    if (warp_index() < 2) {
      const Roi<Real> roi = read_roi<Real>(pooling, index);
      if (roi.has_samples && warp_index() == 0) rows.build(roi.rows);
      if (roi.has_samples && warp_index() == 1) columns.build(roi.columns);
      if (thread_index() == 0) {
        image = roi.image;
        level = roi.level;
        has_samples = roi.has_samples;
      }
    }
    __syncthreads();
    return has_samples && rows.fits && columns.fits && columns.first_pixel <= columns.last_pixel;
  }
};

// The way out for the rare roi that a tuned kernel cannot hold.
template <class T, class Real>
void pool_slab_directly(const Pooling& pooling, Slab slab) {
  const View<4>& output = pooling.pooled;
  const Roi<Real> roi = read_roi<Real>(pooling, slab.roi);
  const auto rows = static_cast<int>(output.size[2]);
  const auto columns = static_cast<int>(output.size[3]);
  for (int item = thread_index(); item < slab.channels * rows * columns; item += static_cast<int>(blockDim.x)) {
    int rest = item;
    const int column = peel(rest, columns);
    const int row = peel(rest, rows);
    const int channel = slab.first_channel + rest;
    const Wide<T> mean =
        roi.has_samples ? average_bin<T, 1>(roi, pooling.levels[roi.level].map, channel, row, column)[0] : roi.fill;
    output.store<T>(mean, slab.roi, channel, row, column);
  }
}

}  // namespace jitops::kernels::roi_align
