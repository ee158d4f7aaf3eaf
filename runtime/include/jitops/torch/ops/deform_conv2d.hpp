#pragma once

#include "jitops/torch/arguments.hpp"
#include "jitops/torch/autograd.hpp"

namespace jitops {

inline at::Tensor deform_conv2d(const at::Tensor& input, const at::Tensor& offset, const at::Tensor& weight,
                                const std::optional<at::Tensor>& bias = std::nullopt, HeightWidth stride = 1,
                                HeightWidth padding = 0, HeightWidth dilation = 1,
                                const std::optional<at::Tensor>& mask = std::nullopt) {
  static const detail::Operator op("deform_conv2d");
  return detail::differentiable(op, {input, offset, weight, bias, mask, stride.height, stride.width, padding.height,
                                     padding.width, dilation.height, dilation.width})[0];
}

}  // namespace jitops
