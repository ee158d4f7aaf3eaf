#pragma once

#include "jitops/torch/arguments.hpp"
#include "jitops/torch/autograd.hpp"

namespace jitops {

inline at::Tensor ms_deform_attn(const at::Tensor& value, const at::Tensor& spatial_shapes,
                                 const at::Tensor& level_start_index, const at::Tensor& sampling_locations,
                                 const at::Tensor& attention_weights) {
  static const detail::Operator op("ms_deform_attn");
  return detail::differentiable(op,
                                {value, spatial_shapes, level_start_index, sampling_locations, attention_weights})[0];
}

}  // namespace jitops
