#pragma once

#include "ops/shared/deformable_sampler.hpp"

namespace jitops::ops::ms_deform_attn {

struct Attention {
  DeformableSampler<kernels::deformable::attention> sampler;
  const Tensor& value;
  const Tensor* grad_value = nullptr;  // null unless wanted
  bool wants_points = false;           // the gradient of the locations, or of the weights

  [[nodiscard]] int64_t channels() const { return value.sizes[3]; }
  [[nodiscard]] int64_t sites() const { return value.sizes[0] * sampler.vectors.sizes[1] * value.sizes[2]; }
  [[nodiscard]] const Tensor* value_if_read() const { return wants_points ? &value : nullptr; }
};

// These choose between the kernels for decoders and those that attention shares with convolution.
void launch_forward(const Call& call, const Attention& problem);
void launch_backward(const Call& call, const Attention& problem);

}  // namespace jitops::ops::ms_deform_attn
