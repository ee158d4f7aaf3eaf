// Puts the indices that were kept into ascending order, by counting the smaller ones. An item is one of them, and
// costs less than its box's sweep did.
#pragma once

#include "common/view.cuh"

namespace jitops::kernels::nms {

struct Ascending {
  struct Params {
    const int64* kept;
    const int64* by_score;
    View<1> keep;
  };

  static void item(const Params& params, int64 index) {
    const int64 count = *params.kept;
    if (index >= count) return;
    const int64 own = params.by_score[index];
    int place = 0;
#pragma unroll 8
    for (int other = 0; other < count; ++other) place += params.by_score[other] < own ? 1 : 0;
    *params.keep.address<int64>(place) = own;
  }
};

}  // namespace jitops::kernels::nms
