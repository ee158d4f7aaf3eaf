// A call of grid_sample on volumes, or of its backward pass.
#pragma once

#include "grid_sample_3d/geometry.cuh"
#include "ops/shared/gradient_sums.hpp"

namespace jitops::ops::grid_sample_3d {

using namespace kernels::grid_sample_3d;

struct Problem {
  const Tensor& volume;  // the input, or its gradient if the input is not needed
  const Tensor& grid;
  const Tensor& sampled;  // the output, or its gradient
  const Tensor* direction;
  Rules rules;
  const Tensor* grad_input = nullptr;  // contiguous; null unless wanted
  const Tensor* grad_grid = nullptr;   // null unless wanted

  [[nodiscard]] int64_t channels() const { return sampled.sizes[1]; }
};

inline int64_t voxels_per_image(const Tensor& volumes) {
  return volumes.sizes[2] * volumes.sizes[3] * volumes.sizes[4];
}

// The tuned kernels, in tiled.cpp.
extern const Candidate<Problem> tiled_forward, gather_backward, scatter_backward;

}  // namespace jitops::ops::grid_sample_3d
