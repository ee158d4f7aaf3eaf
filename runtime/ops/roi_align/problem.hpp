// Chooses and launches roi_align's kernels, for one map or a pyramid of them.
#pragma once

#include "dispatch/call.hpp"
#include "roi_align/geometry.cuh"

namespace jitops::ops::roi_align {

struct RoiAlign {
  std::span<const Tensor> maps;  // features in the forward pass, their gradients in the backward pass
  std::array<double, kernels::roi_align::kMaxLevels> scales;
  const Tensor& boxes;
  const Tensor& pooled;  // the output, or its gradient
  const Tensor* max_of;
  std::span<const Tensor> argmax;  // empty, or each maximum's y and x: written forward, and read backward
  int sampling_ratio;
  bool aligned;
  bool inclusive = false;
  double canonical_scale = 0;
  double canonical_level = 0;

  [[nodiscard]] bool takes_max() const { return max_of != nullptr || !argmax.empty(); }
};

void launch_forward(const Call& call, const RoiAlign& problem);
void launch_backward(const Call& call, const RoiAlign& problem);

}  // namespace jitops::ops::roi_align
