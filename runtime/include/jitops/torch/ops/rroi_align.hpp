#pragma once

#include "jitops/torch/arguments.hpp"
#include "jitops/torch/autograd.hpp"

namespace jitops {

inline at::Tensor rroi_align(const at::Tensor& input, const Boxes& boxes, HeightWidth output_size,
                             double spatial_scale = 1.0, bool channels_last = false) {
  static const detail::Operator op("rroi_align");
  return detail::differentiable(op, {input, boxes.joined(op.name, input, 5), output_size.height, output_size.width,
                                     spatial_scale, channels_last})[0];
}

}  // namespace jitops
