#pragma once

#include "jitops/torch/arguments.hpp"
#include "jitops/torch/autograd.hpp"

namespace jitops {

inline at::Tensor roi_align_rotated(const at::Tensor& input, const Boxes& boxes, HeightWidth output_size,
                                    double spatial_scale = 1.0, int64_t sampling_ratio = 0, bool aligned = true,
                                    bool clockwise = false, bool channels_last = false) {
  static const detail::Operator op("roi_align_rotated");
  return detail::differentiable(op, {input, boxes.joined(op.name, input, 5), output_size.height, output_size.width,
                                     spatial_scale, sampling_ratio, aligned, clockwise, channels_last})[0];
}

}  // namespace jitops
