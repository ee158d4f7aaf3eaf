// A call of correlation or of its backward pass.
#pragma once

#include "correlation/geometry.cuh"
#include "dispatch/family.hpp"

namespace jitops::ops::correlation {

using namespace kernels::correlation;

struct Problem {
  Geometry geometry;
  const Tensor& input1;
  const Tensor& input2;
  const Tensor& output;                      // or its gradient
  std::array<const Tensor*, 2> gradients{};  // of the inputs; null unless wanted
};

// The two passes on tiles, in tiled.cpp.
extern const Candidate<Problem> tiled_forward, tiled_backward;

}  // namespace jitops::ops::correlation
