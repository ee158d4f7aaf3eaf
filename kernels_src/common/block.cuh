// Operations in which a whole block takes part.
#pragma once

#include "common/warp.cuh"

namespace jitops::kernels {

// The sum over the threads before this one. Each call needs `warp_sums` of its own.
template <class T>
T block_sum_before(T value, T* warp_sums) {
  const T through = warp_running_sum(value);
  if (lane_index() == kWarpSize - 1) warp_sums[warp_index()] = through;
  __syncthreads();
  T before = through - value;
  for (int warp = 0; warp < warp_index(); ++warp) before += warp_sums[warp];
  return before;
}

}  // namespace jitops::kernels
