// Rounds bundled sums into a contiguous gradient. A thread reads one pixel's bundle, and writes to its planes.
#pragma once

#include "common/memory.cuh"
#include "common/warp.cuh"
#include "grid_sample/params.cuh"

namespace jitops::kernels::grid_sample {

template <class T>
struct Unbundle {
  using Params = UnbundleParams;
  using Sums = Vector<Wide<T>, kBundle>;
  static constexpr int kThreads = kTileThreads;

  static void run(const Params& params) {
    // Backwards, because the sums that were added to last are still in the cache.
    uint32 bundle = gridDim.x - 1 - blockIdx.x;
    const int pixel = (peel(bundle, ceil_div(params.plane_size, kThreads)) * kThreads) + thread_index();
    if (pixel >= params.plane_size) return;
    const int64 start = int64{bundle} * params.plane_size;
    const Sums sums = static_cast<const Sums*>(params.sums)[start + pixel];
    T* result = static_cast<T*>(params.gradient) + (start * kBundle) + pixel;
#pragma unroll
    for (int member = 0; member < kBundle; ++member)
      store_streaming(result + (member * params.plane_size), sums[member]);
  }
};

}  // namespace jitops::kernels::grid_sample
