#pragma once

#include "jitops/torch/arguments.hpp"
#include "jitops/torch/autograd.hpp"

namespace jitops {

inline at::Tensor roi_pool(const at::Tensor& input, const Boxes& boxes, HeightWidth output_size,
                           double spatial_scale = 1.0) {
  static const detail::Operator op("roi_pool");
  return detail::differentiable(
      op, {input, boxes.joined(op.name, input, 4), output_size.height, output_size.width, spatial_scale})[0];
}

}  // namespace jitops
