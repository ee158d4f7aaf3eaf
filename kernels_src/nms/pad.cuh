// Finishes nms_padded without the host learning the count. An item is a place in `keep`, or the count itself.
#pragma once

#include "common/view.cuh"

namespace jitops::kernels::nms {

struct Pad {
  struct Params {
    const int64* kept;
    View<1> keep;
    int64* count;
  };

  static void item(const Params& params, int64 index) {
    if (index == params.keep.size[0]) {
      *params.count = *params.kept;
    } else if (index >= *params.kept) {
      *params.keep.address<int64>(index) = -1;
    }
  }
};

}  // namespace jitops::kernels::nms
