// Deformable convolution and attention.
#pragma once

#include "jitops/torch/arguments.hpp"
#include "jitops/torch/autograd.hpp"

namespace jitops {

inline at::Tensor deform_conv2d(const at::Tensor& input, const at::Tensor& offset, const at::Tensor& weight,
                                const std::optional<at::Tensor>& bias = std::nullopt, HeightWidth stride = 1,
                                HeightWidth padding = 0, HeightWidth dilation = 1,
                                const std::optional<at::Tensor>& mask = std::nullopt) {
  const auto with_geometry = [=](const detail::Tensors& tensors) {
    detail::Arguments arguments(tensors.begin(), tensors.end());
    for (const HeightWidth& each : {stride, padding, dilation}) {
      arguments.insert(arguments.end(), {each.height, each.width});
    }
    return arguments;
  };
  const auto compute = [=](const detail::Backward& pass) {
    detail::Arguments arguments = with_geometry(pass.saved);
    arguments.emplace(arguments.begin(), pass.grads[0]);
    for (const bool wanted : pass.wanted) arguments.emplace_back(wanted);
    arguments.emplace_back(detail::is_channels_last(pass.saved[0]));
    return detail::without_derivative("deform_conv2d_backward", arguments);
  };
  const detail::Tensors tensors{input, offset, weight, detail::or_absent(bias), detail::or_absent(mask)};
  return detail::differentiable("deform_conv2d", with_geometry(tensors),
                                [&] { return detail::Derivative{tensors, compute}; })[0];
}

inline at::Tensor ms_deform_attn(const at::Tensor& value, const at::Tensor& spatial_shapes,
                                 const at::Tensor& level_start_index, const at::Tensor& sampling_locations,
                                 const at::Tensor& attention_weights) {
  const auto compute = [](const detail::Backward& pass) -> detail::Tensors {
    detail::Arguments arguments{pass.grads[0]};
    arguments.insert(arguments.end(), pass.saved.begin(), pass.saved.end());
    for (const bool wanted : {pass.wanted[0], pass.wanted[3], pass.wanted[4]}) arguments.emplace_back(wanted);
    const detail::Tensors found = detail::without_derivative("ms_deform_attn_backward", arguments);
    return {found[0], {}, {}, found[1], found[2]};
  };
  const detail::Tensors tensors{value, spatial_shapes, level_start_index, sampling_locations, attention_weights};
  return detail::differentiable("ms_deform_attn", detail::Arguments(tensors.begin(), tensors.end()),
                                [&] { return detail::Derivative{tensors, compute}; })[0];
}

}  // namespace jitops
