// The forward pass. A thread works out the taps of kPoints points once, and then samples them in kChunk channels at
// a time. Tiles are boxes so that their rows and slices share voxels in the L1 cache.
#pragma once

#include "grid_sample_3d/tile.cuh"

namespace jitops::kernels::grid_sample_3d {

// With kOneChunk, a chunk is all the channels that there are, and the loop folds away.
template <class T, class G, int kTaps, bool kReflects, int kPoints, int kChunk, bool kOneChunk, int kReads>
struct TiledForward {
  using Params = TiledParams;
  using Taps = Stencil<Wide<T>, kTaps>;
  using Owner = Share<kPoints, false>;
  static constexpr int kThreads = kTileThreads;
  static constexpr int kBlocksPerSm = 4;

  static void run(const Params& params) {
    const Owner share = Owner::of_thread(params.tiling, params.sampled);
    Taps stencils[kPoints];
    share.template find_stencils<G, kReflects>(params, stencils);
    const T* volume = image_of<T>(params.volume, share.image);
    T* output = image_of<T>(params.sampled, share.image);

    int channel = kOneChunk ? 0 : share.first_channel;
#pragma unroll 1
    do {
      TapValues<T, Taps, kChunk, kReads> values[kPoints];
#pragma unroll
      for (int point = 0; point < kPoints; ++point) values[point].load(volume, params.volume, channel, stencils[point]);
#pragma unroll
      for (int item = 0; item < kChunk * kPoints; ++item) {
        const int member = item / kPoints;
        const int point = item % kPoints;
        const Wide<T> sum = stencils[point].blend([&](int tap) { return values[point](tap, member); });
        if (!share.owns(point)) continue;
        const int offset = share.offset_in(params.sampled, point) + ((channel + member) * stride_of(params.sampled, 1));
        store_streaming(output + offset, sum);
      }
      channel += kChunk;
    } while (!kOneChunk && channel < share.end_channel);
  }
};

}  // namespace jitops::kernels::grid_sample_3d
