// Bilinear sampling of one-channel maps at long lists of scattered points, as mask losses do.
//
// Such points share no cache lines with their neighbours, and the L2 cache's bandwidth is the limit. So one block fills
// an SM, and takes a long stretch of the lists: a map then stays in that SM's L1 cache while it is in use.
#pragma once

#include "grid_sample/reads.cuh"

namespace jitops::kernels::grid_sample {

template <class T, class G, int kReads>
struct ListForward {
  using Params = ListParams;
  using Taps = Stencil<Wide<T>, 2>;
  static constexpr int kThreads = kListThreads;
  static constexpr int kPoints = kListPoints;

  static void run(const Params& params) {
    const Rules rules = params.rules.narrowed<false>();
    const uint32 start = blockIdx.x * params.points_per_block;
    const uint32 end = smaller(start + params.points_per_block, params.points);
#pragma unroll 1
    for (uint32 first = start + threadIdx.x; first < end; first += kPoints * kThreads) {
      Packed<G, 2> places[kPoints];
      Taps stencils[kPoints];
      TapValues<T, 2, 1, kReads> pixels[kPoints];
      const auto index_of = [&](int point) { return smaller(first + (point * kThreads), end - 1); };
#pragma unroll
      for (int point = 0; point < kPoints; ++point) {
        const G* pair = static_cast<const G*>(params.grid) + (2 * uint64{index_of(point)});
        places[point] = load_streaming<2>(pair);
      }
#pragma unroll
      for (int point = 0; point < kPoints; ++point) {
        const auto place = unpack<G, 2>(places[point]);
        uint32 image = index_of(point);
        params.points_per_image.peel(image);
        stencils[point] = Taps::of(Pair<float>{place[0], place[1]}, params.map, rules);
        pixels[point].load(image_of<T>(params.map, image), params.map, 0, stencils[point]);
      }
#pragma unroll
      for (int point = 0; point < kPoints; ++point) {
        Wide<T> sum = 0;
#pragma unroll
        for (int tap = 0; tap < Taps::kCount; ++tap)
          sum = multiply_add(stencils[point].weight(tap), pixels[point](tap, 0), sum);
        if (first + (point * kThreads) < end) store_streaming(static_cast<T*>(params.output) + index_of(point), sum);
      }
    }
  }
};

}  // namespace jitops::kernels::grid_sample
