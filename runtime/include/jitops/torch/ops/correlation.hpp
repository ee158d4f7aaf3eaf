#pragma once

#include "jitops/torch/arguments.hpp"
#include "jitops/torch/autograd.hpp"

namespace jitops {

inline at::Tensor correlation(const at::Tensor& input1, const at::Tensor& input2, HeightWidth kernel_size = 1,
                              int64_t max_displacement = 1, HeightWidth stride = 1, HeightWidth padding = 0,
                              HeightWidth dilation = 1, HeightWidth dilation_patch = 1) {
  static const detail::Operator op("correlation");
  return detail::differentiable(op, {input1, input2, max_displacement, kernel_size.height, kernel_size.width,
                                     stride.height, stride.width, padding.height, padding.width, dilation.height,
                                     dilation.width, dilation_patch.height, dilation_patch.width})[0];
}

}  // namespace jitops
