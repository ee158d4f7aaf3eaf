// roi_align's average for channels-last maps. A block owns one roi and kSlab channels; a thread pools
// one bin at a time, in kVector channels that it loads as one.
//
// Unless the output is channels-last too, results turn the corner in shared memory.
#pragma once

#include "roi_align/taps.cuh"

namespace jitops::kernels::roi_align {

template <class T, class Real, int kRows, int kColumns, int kMaxTaps, int kVector, int kSlab, int kBlockThreads,
          bool kPlanarOutput, int kRowsInFlight, int kResident>
struct ChannelsLastForward {
  using Params = ForwardParams;
  using Sum = Wide<T>;
  using Taps = RoiTaps<Sum, kRows, kColumns, kMaxTaps>;
  using Channels = Vector<Sum, kVector>;
  static constexpr int kThreads = kBlockThreads;
  static constexpr int kBlocksPerSm = kResident;
  static constexpr int kBins = kRows * kColumns;
  static constexpr int kLanes = kSlab / kVector;  // threads that share a bin
  static constexpr int kBinsPerPass =
      ceil_div(kBins, ceil_div(kBins, 28 * 1024 / static_cast<int>(kSlab * sizeof(Sum))));
  using Staged = Sum[kBinsPerPass][kSlab + 1];
  static constexpr int kSharedBytes = sizeof(Taps) + (kPlanarOutput ? sizeof(Staged) : 0);
  static_assert(kThreads % kLanes == 0);

  static Channels pool_bin(const Taps& taps, const T* corner, const View<4>& map, int bin) {
    const auto row_stride = static_cast<int>(map.stride[2]);
    const auto column_stride = static_cast<int>(map.stride[3]);
    Channels sums{};
    taps.rows.for_each_batch(bin / kColumns, [&](const TapBatch<Sum>& down) {
      taps.columns.for_each_batch(bin % kColumns, [&](const TapBatch<Sum>& across) {
#pragma unroll
        for (int first = 0; first < kTapBatch; first += kRowsInFlight) {
          if (down.pixel[first] < 0) break;
          Packed<T, kVector> pixels[kRowsInFlight][kTapBatch]{};
#pragma unroll
          for (int tap = 0; tap < kRowsInFlight * kTapBatch; ++tap) {
            const int y = down.pixel[first + (tap / kTapBatch)];
            const int x = across.pixel[tap % kTapBatch];
            if ((y | x) < 0) continue;
            pixels[tap / kTapBatch][tap % kTapBatch] =
                load_packed<kVector>(corner + ((y * row_stride) + (x * column_stride)));
          }
#pragma unroll
          for (int tap = 0; tap < kRowsInFlight * kTapBatch; ++tap) {
            const Sum weight = down.weight[first + (tap / kTapBatch)] * across.weight[tap % kTapBatch];
            add_scaled(sums, weight, unpack<T, kVector>(pixels[tap / kTapBatch][tap % kTapBatch]));
          }
        }
      });
    });
    return sums;
  }

  static void run(const Params& params) {
    const Pooling& pooling = params.pooling;
    __shared__ Taps taps;
    const View<4>& output = pooling.pooled;
    const Slab slab = Slab::of_block(output, kSlab);
    if (!taps.template build<Real>(pooling, slab.roi)) {
      if (!taps.leave_to_teams(params.large_rois, slab)) pool_slab_directly<T, Real>(pooling, slab);
      return;
    }

    const View<4>& map = pooling.levels[taps.level].map;
    const int channel = thread_index() % kLanes * kVector;
    const auto pool_bins = [&](int first, int end, const auto& deliver) {
      if (channel >= slab.channels) return;
      const T* corner = settled(map.address<T>(taps.image, slab.first_channel + channel, 0, 0));
      for (int bin = first + (thread_index() / kLanes); bin < end; bin += kThreads / kLanes) {
        deliver(bin, pool_bin(taps, corner, map, bin));
      }
    };
    T* result = settled(output.address<T>(slab.roi, slab.first_channel, 0, 0));

    if constexpr (kPlanarOutput) {
      __shared__ Staged staged;
      for (int first = 0; first < kBins; first += kBinsPerPass) {
        if (first > 0) __syncthreads();
        pool_bins(first, smaller(first + kBinsPerPass, kBins), [&](int bin, const Channels& means) {
#pragma unroll
          for (int member = 0; member < kVector; ++member) staged[bin - first][channel + member] = means[member];
        });
        __syncthreads();
        // A warp writes a plane at a time, so that every offset is a constant.
        for (int plane = warp_index(); plane < slab.channels; plane += kThreads / kWarpSize) {
          T* row = result + ((plane * kBins) + first + lane_index());
#pragma unroll
          for (int step = 0; step < kBinsPerPass; step += kWarpSize) {
            const int bin = step + lane_index();
            if (bin < kBinsPerPass && first + bin < kBins) store_streaming(row + step, staged[bin][plane]);
          }
        }
      }
    } else {
      const auto bin_stride = static_cast<int>(output.size[1]);
      pool_bins(0, kBins, [&](int bin, const Channels& means) {
        store_streaming(result + ((bin * bin_stride) + channel), means);
      });
    }
  }
};

}  // namespace jitops::kernels::roi_align
