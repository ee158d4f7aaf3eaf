#pragma once

#include "jitops/torch/arguments.hpp"
#include "jitops/torch/autograd.hpp"

namespace jitops {

inline at::Tensor grid_sample(const at::Tensor& input, const at::Tensor& grid, std::string_view mode = "bilinear",
                              std::string_view padding_mode = "zeros", bool align_corners = false,
                              bool channels_last = false) {
  static const detail::Operator op("grid_sample");
  const int64_t interpolation = detail::choice(op.name, "mode", mode, {"bilinear", "nearest", "bicubic"});
  const int64_t padding = detail::choice(op.name, "padding_mode", padding_mode, {"zeros", "border", "reflection"});
  if (input.defined() && input.dim() == 5) {
    static const detail::Operator on_volumes("grid_sample_3d");
    TORCH_CHECK_VALUE(!channels_last, op.name, ": channels_last needs an input of four dimensions, got five");
    return detail::differentiable(on_volumes, {input, grid, interpolation, padding, align_corners})[0];
  }
  return detail::differentiable(op, {input, grid, interpolation, padding, align_corners, channels_last})[0];
}

}  // namespace jitops
