// The forward pass. A thread works out the taps of kPoints points once, and then samples them in kChunk channels at
// a time. Tiles are boxes so that their rows and slices share voxels in the L1 cache.
#pragma once

#include "grid_sample_3d/tile.cuh"

namespace jitops::kernels::grid_sample_3d {

template <class T, class G, int kTaps, bool kReflects, int kPoints, bool kPaired, int kChunk, int kReads>
struct TiledForward {
  using Params = TiledParams;
  using Taps = Stencil<Wide<T>, kTaps, kPaired ? 1 : kTaps>;
  using Owner = Share<kPoints, kPaired>;
  static constexpr int kThreads = kTileThreads;
  static constexpr int kBlocksPerSm = 3;

  static void run(const Params& params) {
    const Owner share = Owner::of_thread(params.tiling, params.sampled);
    Taps stencils[kPoints];
    share.template find_stencils<G, kReflects>(params, stencils);
    const T* volume = image_of<T>(params.volume, share.image);
    T* output = image_of<T>(params.sampled, share.image);

    int channel = share.first_channel;
#pragma unroll 1
    do {
      TapValues<T, Taps, kChunk, kReads> values[kPoints];
#pragma unroll
      for (int point = 0; point < kPoints; ++point) values[point].load(volume, params.volume, channel, stencils[point]);
#pragma unroll
      for (int item = 0; item < kChunk * Owner::kKept; ++item) {
        const int member = item / Owner::kKept;
        const Wide<T> sum = Owner::total(item % Owner::kKept, [&](int point) {
          return stencils[point].blend([&](int tap) { return values[point](tap, member); });
        });
        const int kept = Owner::kept_point(item % Owner::kKept);
        if (!share.owns(kept)) continue;
        const int offset = share.offset_in(params.sampled, kept) + ((channel + member) * stride_of(params.sampled, 1));
        store_streaming(output + offset, sum);
      }
      channel += kChunk;
    } while (channel < share.end_channel);
  }
};

}  // namespace jitops::kernels::grid_sample_3d
