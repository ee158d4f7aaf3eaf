// The part of torch::nn::functional that extensions use.
#pragma once

#include "shims/torch/functional_options.h"
#include "shims/torch/operators.h"

namespace torch::nn::functional {

JITOPS_LAZY Tensor pad(const Tensor& input, const PadFuncOptions& options) {
  const bool fills = options.mode() == kConstant;
  return at::pad(input, options.pad(), options.mode().name, fills ? std::optional(options.value()) : std::nullopt);
}

JITOPS_LAZY Tensor softmax(const Tensor& input, const SoftmaxFuncOptions& options) {
  return input.softmax(options.dim(), options.dtype());
}

JITOPS_LAZY Tensor log_softmax(const Tensor& input, const LogSoftmaxFuncOptions& options) {
  return input.log_softmax(options.dim(), options.dtype());
}

JITOPS_LAZY Tensor relu(const Tensor& input, const ReLUFuncOptions& options = {}) {
  return options.inplace() ? input.relu_() : input.relu();
}

JITOPS_LAZY Tensor leaky_relu(Tensor input, const LeakyReLUFuncOptions& options = {}) {
  const double slope = options.negative_slope();
  return options.inplace() ? at::leaky_relu_(input, slope) : at::leaky_relu(input, slope);
}

JITOPS_LAZY Tensor elu(Tensor input, const ELUFuncOptions& options = {}) {
  return options.inplace() ? at::elu_(input, options.alpha()) : at::elu(input, options.alpha());
}

JITOPS_LAZY Tensor gelu(const Tensor& input, const GELUFuncOptions& options = {}) {
  return at::gelu(input, options.approximate());
}

JITOPS_LAZY Tensor softplus(const Tensor& input, const SoftplusFuncOptions& options = {}) {
  return at::softplus(input, options.beta(), options.threshold());
}

JITOPS_LAZY Tensor dropout(Tensor input, const DropoutFuncOptions& options = {}) {
  if (options.inplace()) return at::dropout_(input, options.p(), options.training());
  return at::dropout(input, options.p(), options.training());
}

JITOPS_LAZY Tensor logsigmoid(const Tensor& input) { return at::log_sigmoid(input); }
using at::linear, at::mish, at::one_hot, at::prelu, at::silu;  // NOLINT(misc-unused-using-decls)

JITOPS_LAZY Tensor normalize(const Tensor& input, const NormalizeFuncOptions& options = {}) {
  return input / input.norm(options.p(), options.dim(), true).clamp_min(options.eps());
}

#define JITOPS_WINDOWED(rank)                                                                                   \
  JITOPS_LAZY Tensor conv##rank##d(const Tensor& input, const Tensor& weight,                                   \
                                   const Conv##rank##dFuncOptions& o = {}) {                                    \
    return at::conv##rank##d(input, weight, o.bias(), o.stride(), o.padding(), o.dilation(), o.groups());       \
  }                                                                                                             \
  JITOPS_LAZY Tensor max_pool##rank##d(const Tensor& input, const MaxPool##rank##dFuncOptions& o) {             \
    return at::max_pool##rank##d(input, o.kernel_size(), o.stride(), o.padding(), o.dilation(), o.ceil_mode()); \
  }                                                                                                             \
  JITOPS_LAZY Tensor avg_pool##rank##d(const Tensor& input, const AvgPool##rank##dFuncOptions& o) {             \
    return at::avg_pool##rank##d(input, o.kernel_size(), o.stride(), o.padding(), o.ceil_mode(),                \
                                 o.count_include_pad());                                                        \
  }
JITOPS_WINDOWED(1)
JITOPS_WINDOWED(2)
JITOPS_WINDOWED(3)
#undef JITOPS_WINDOWED

JITOPS_LAZY Tensor unfold(const Tensor& input, const UnfoldFuncOptions& options) {
  return at::im2col(input, options.kernel_size(), options.dilation(), options.padding(), options.stride());
}

JITOPS_LAZY Tensor fold(const Tensor& input, const FoldFuncOptions& options) {
  return at::col2im(input, options.output_size(), options.kernel_size(), options.dilation(), options.padding(),
                    options.stride());
}

JITOPS_LAZY Tensor grid_sample(const Tensor& input, const Tensor& grid, const GridSampleFuncOptions& options = {}) {
  return at::grid_sampler(input, grid, options.mode().place_among({kBilinear, kNearest, kBicubic}),
                          options.padding_mode().place_among({kZeros, kBorder, kReflection}),
                          options.align_corners().value_or(false));
}

template <class Options = InterpolateFuncOptions>
Tensor interpolate(const Tensor& input, const std::enable_if_t<true, Options>& options = {}) {
  static jitops::ext::Function resize("interpolate");
  return resize.call<Tensor>(input, options.size(), options.scale_factor(), options.mode().name,
                             options.align_corners(), options.recompute_scale_factor(), options.antialias());
}

}  // namespace torch::nn::functional
