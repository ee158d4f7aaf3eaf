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
  using Pixels = TapValues<T, kTaps, kChunk, kReads>;
  static constexpr int kThreads = kTileThreads;
  static constexpr int kBlocksPerProcessor = kResidentBlocks<T, kTaps>;

  static void store(T* point, const View<4>& output, int channel, const Taps& taps, const Pixels& pixels) {
    constexpr int kWidth = kVectorOutput ? kChunk : 1;
#pragma unroll
    for (int first = 0; first < kChunk; first += kWidth) {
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

  static void run(const Params& params) {
    const auto share = Share<kPoints, kChunk, kOneChunk>::of_thread(params);
    if (!share.owned[0]) return;
    Taps stencils[kPoints];
    share.template find_stencils<T, G, kReflects>(params, stencils);
    const T* image = image_of<T>(params.map, share.image);

#pragma unroll 1
    for (int channel = share.first_channel; channel < share.end_channel; channel += share.channel_step) {
      Pixels pixels[kPoints];
#pragma unroll
      for (int point = 0; point < kPoints; ++point) pixels[point].load(image, params.map, channel, stencils[point]);
#pragma unroll
      for (int point = 0; point < kPoints; ++point) {
        if (!share.owned[point]) continue;
        store(share.template in_sampled<T>(params.sampled, point), params.sampled, channel, stencils[point],
              pixels[point]);
      }
    }
  }
};

}  // namespace jitops::kernels::grid_sample
