#pragma once

#include "jitops/torch/arguments.hpp"
#include "jitops/torch/autograd.hpp"

namespace jitops {
namespace detail {

// Under autocast, a pyramid's levels may differ in dtype. They are brought to the widest.
inline Tensors reconciled(at::TensorList levels) {
  const auto key = levels[0].is_cuda() ? c10::DispatchKey::AutocastCUDA : c10::DispatchKey::AutocastCPU;
  if (c10::impl::tls_is_dispatch_key_excluded(key)) return levels.vec();
  at::ScalarType widest = levels[0].scalar_type();
  for (const at::Tensor& level : levels) {
    if (!level.defined() || !level.is_floating_point()) return levels.vec();
    widest = c10::promoteTypes(widest, level.scalar_type());
  }
  Tensors cast;
  for (const at::Tensor& level : levels) cast.push_back(level.to(widest));
  return cast;
}

}  // namespace detail

inline at::Tensor roi_align(const at::Tensor& input, const Boxes& boxes, HeightWidth output_size,
                            double spatial_scale = 1.0, int64_t sampling_ratio = -1, bool aligned = false,
                            std::string_view pool_mode = "avg", bool channels_last = false) {
  static const detail::Operator op("roi_align");
  const bool takes_max = detail::choice(op.name, "pool_mode", pool_mode, {"avg", "max"}) == 1;
  return detail::differentiable(
      op, {input, boxes.joined(op.name, input, 4), output_size.height, output_size.width, spatial_scale, sampling_ratio,
           aligned, channels_last, takes_max ? input : at::Tensor()})[0];
}

inline at::Tensor multiscale_roi_align(at::TensorList features, const Boxes& boxes, HeightWidth output_size,
                                       at::ArrayRef<double> spatial_scales, int64_t sampling_ratio = -1,
                                       bool aligned = false, double canonical_scale = 224, int64_t canonical_level = 4,
                                       bool channels_last = false) {
  static const detail::Operator op("multiscale_roi_align");
  TORCH_CHECK_VALUE(!features.empty(), op.name, ": features must not be empty");
  return detail::differentiable(
      op, {detail::reconciled(features), boxes.joined(op.name, features[0], 4), output_size.height, output_size.width,
           spatial_scales.vec(), sampling_ratio, aligned, canonical_scale, canonical_level, channels_last})[0];
}

}  // namespace jitops
