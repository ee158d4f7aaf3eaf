// Rounds a dense buffer of sums into a tensor of any strides. An item is one element, or if `in_runs` several.
#pragma once

#include "common/memory.cuh"
#include "common/view.cuh"

namespace jitops::kernels {

inline constexpr int kRoundedRun = 8;

struct RoundSumsParams {
  const void* sums;
  View<4> result;
  bool in_runs;  // the result too is dense, and divides into aligned runs
};

template <class T>
struct RoundSums {
  using Params = RoundSumsParams;

  static void item(const Params& params, int64 index) {
    const auto* sums = static_cast<const Wide<T>*>(params.sums);
    const View<4>& result = params.result;
    if (params.in_runs) {
      const auto run = load_packed<kRoundedRun>(sums + (index * kRoundedRun));
      return store_vector(static_cast<T*>(result.data) + (index * kRoundedRun), unpack<Wide<T>, kRoundedRun>(run));
    }
    const Wide<T> sum = sums[index];
    const int64 last = peel(index, result.size[3]);
    const int64 third = peel(index, result.size[2]);
    const int64 second = peel(index, result.size[1]);
    result.store<T>(sum, index, second, third, last);
  }
};

}  // namespace jitops::kernels
