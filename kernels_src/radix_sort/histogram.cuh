// Counts the keys that have each digit, for all passes at once.
#pragma once

#include "common/warp.cuh"
#include "radix_sort/params.cuh"

namespace jitops::kernels::radix_sort {

template <int kKeyBytes>
struct Histogram {
  using Params = radix_sort::Params;
  using Key = Bits<kKeyBytes>;
  static constexpr int kThreads = kDigits;

  static void run(const Params& params) {
    __shared__ uint32 counts[kKeyBytes][kDigits];
    const int passes = params.order.passes();
    for (int pass = 0; pass < passes; ++pass) counts[pass][thread_index()] = 0;
    __syncthreads();

    const auto* const keys = static_cast<const Key*>(params.keys);
    for (int64 tile = blockIdx.x; tile * kTileItems < params.count; tile += gridDim.x) {
      const int64 first = (tile * kTileItems) + thread_index();
      Key own[kItemsPerThread];
#pragma unroll
      for (int item = 0; item < kItemsPerThread; ++item) {
        own[item] = keys[smaller(first + int64{item * kThreads}, params.count - 1)];
      }
      for (int pass = 0; pass < passes; ++pass) {
#pragma unroll
        for (int item = 0; item < kItemsPerThread; ++item) {
          if (first + int64{item * kThreads} < params.count)
            atomicAdd(&counts[pass][params.order.digit(own[item], pass)], 1U);
        }
      }
    }
    __syncthreads();

    for (int pass = 0; pass < passes; ++pass) {
      const Count found = counts[pass][thread_index()];
      if (found > 0) atomicAdd(&params.counters->histograms[pass][thread_index()], found);
    }
  }
};

}  // namespace jitops::kernels::radix_sort
