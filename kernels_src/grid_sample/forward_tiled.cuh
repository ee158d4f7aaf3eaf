// grid_sample's forward pass. A thread works out the taps of kPoints points once, and then samples them
// in kChunk channels at a time. Tiles are two-dimensional so that the rows of one share their pixels in L1.
#pragma once

#include "grid_sample/reads.cuh"

namespace jitops::kernels::grid_sample {

template <class T, class G, int kTaps, bool kReflects, int kPoints, int kChunk, bool kOneChunk, int kReads,
          bool kVectorOutput>
struct TiledForward {
  using Params = TiledParams;
  using Sum = Wide<T>;
  using Taps = Stencil<Sum, kTaps>;
  using Owner = Share<kPoints, kChunk, kOneChunk>;
  static constexpr int kThreads = kTileThreads;
  static constexpr int kBlocksPerSm = kResidentBlocks<T, kTaps>;

  template <int kCount>
  static void store(T* point, const View<4>& output, int channel, const Taps& taps,
                    const TapValues<T, kTaps, kCount, kReads>& pixels) {
    constexpr int kWidth = kVectorOutput ? kCount : 1;
#pragma unroll
    for (int first = 0; first < kCount; first += kWidth) {
      Vector<Sum, kWidth> sums{};
#pragma unroll
      for (int item = 0; item < Taps::kCount * kWidth; ++item) {
        const int tap = item / kWidth;
        const int member = item % kWidth;
        sums[member] = multiply_add(taps.weight(tap), pixels(tap, first + member), sums[member]);
      }
      store_streaming(point + ((channel + first) * (kVectorOutput ? 1 : stride_of(output, 1))), sums);
    }
  }

  // Whether most of the warp's points are rows away from their neighbours.
  static bool is_scattered(const Taps& taps) {
    constexpr int kNear = 4;
    const int step = taps.rows.first - __shfl_xor_sync(kAllLanes, taps.rows.first, 1);
    return count_bits(ballot(step > kNear || step < -kNear)) > kWarpSize / 2;
  }

  // One channel at a time, so that the block's points share that plane's lines in the L1 cache.
  static void sample_scattered(const Params& params, const Owner& share, const T* image, const Taps& taps) {
#pragma unroll 1
    for (int channel = share.first_channel; share.owned[0] && channel < share.end_channel; ++channel) {
      TapValues<T, kTaps, 1, kReads> pixels;
      pixels.load_scattered(image, params.map, channel, taps);
      store(share.template in_image<T>(params.sampled, 0), params.sampled, channel, taps, pixels);
    }
  }

  static void run(const Params& params) {
    const Owner share = Owner::of_thread(params.tiling, params.sampled);
    Taps stencils[kPoints];
    share.template find_stencils<T, G, kReflects>(params, stencils);
    const T* image = image_of<T>(params.map, share.image);
    if constexpr (kTaps == 2 && kPoints == 1 && kReads == read_rows) {
      if (is_scattered(stencils[0])) return sample_scattered(params, share, image, stencils[0]);
    }
    if (!share.owned[0]) return;

#pragma unroll 1
    for (int channel = share.first_channel; channel < share.end_channel; channel += share.channel_step) {
      TapValues<T, kTaps, kChunk, kReads> pixels[kPoints];
#pragma unroll
      for (int point = 0; point < kPoints; ++point) pixels[point].load(image, params.map, channel, stencils[point]);
#pragma unroll
      for (int point = 0; point < kPoints; ++point) {
        if (!share.owned[point]) continue;
        store(share.template in_image<T>(params.sampled, point), params.sampled, channel, stencils[point],
              pixels[point]);
      }
    }
  }
};

}  // namespace jitops::kernels::grid_sample
