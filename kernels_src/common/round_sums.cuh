// Rounds a dense buffer of sums into a tensor of any strides. An item is one element.
#pragma once

#include "common/view.cuh"

namespace jitops::kernels {

struct RoundSumsParams {
  const void* sums;
  View<4> result;
};

template <class T>
struct RoundSums {
  using Params = RoundSumsParams;

  static void item(const Params& params, int64 index) {
    const Wide<T> sum = static_cast<const Wide<T>*>(params.sums)[index];
    const View<4>& result = params.result;
    const int64 last = peel(index, result.size[3]);
    const int64 third = peel(index, result.size[2]);
    const int64 second = peel(index, result.size[1]);
    result.store<T>(sum, index, second, third, last);
  }
};

}  // namespace jitops::kernels
