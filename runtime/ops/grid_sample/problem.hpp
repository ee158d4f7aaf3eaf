// Chooses and launches grid_sample's kernels.
#pragma once

#include "dispatch/family.hpp"
#include "grid_sample/geometry.cuh"

namespace jitops::ops::grid_sample {

struct GridSample {
  const Tensor& map;  // the input, or its gradient if the input was not given
  const Tensor& grid;
  const Tensor& sampled;  // the output, or its gradient
  const Tensor* direction;
  kernels::grid_sample::Rules rules;
  const Tensor* grad_input = nullptr;  // null unless wanted
  const Tensor* grad_grid = nullptr;   // likewise; shaped like the grid
};

// These choose among the tuned kernels and the generic ones.
void launch_forward(const Call& call, const GridSample& problem);
void launch_backward(const Call& call, const GridSample& problem);

void run_generic_forward(const Call& call, const GridSample& problem);
void run_generic_backward(const Call& call, const GridSample& problem);

}  // namespace jitops::ops::grid_sample
