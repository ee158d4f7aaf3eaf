// Rounds a dense buffer of sums into a tensor of any strides. An item is one element, or if `in_runs` several.
#pragma once

#include "common/memory.cuh"
#include "common/view.cuh"

namespace jitops::kernels {

inline constexpr int kRoundedRun = 8;
inline constexpr int kMostRoundedDimensions = 8;

struct RoundSumsParams {
  const void* sums;
  View<kMostRoundedDimensions> result;
  int rank;
  bool in_runs;  // the result too is dense, and divides into aligned runs
};

template <class T>
struct RoundSums {
  using Params = RoundSumsParams;

  static void item(const Params& params, int64 index) {
    const auto* sums = static_cast<const Wide<T>*>(params.sums);
    const auto& result = params.result;
    if (params.in_runs) {
      const auto run = load_packed<kRoundedRun>(sums + (index * kRoundedRun));
      return store_vector(static_cast<T*>(result.data) + (index * kRoundedRun), unpack<Wide<T>, kRoundedRun>(run));
    }
    const Wide<T> sum = sums[index];
    int64 offset = 0;
#pragma unroll
    for (int dimension = kMostRoundedDimensions - 1; dimension > 0; --dimension) {
      if (dimension < params.rank) offset += peel(index, result.size[dimension]) * result.stride[dimension];
    }
    static_cast<T*>(result.data)[offset + (index * result.stride[0])] = narrow<T>(sum);
  }
};

}  // namespace jitops::kernels
