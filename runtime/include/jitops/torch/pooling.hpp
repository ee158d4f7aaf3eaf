// Operators that pool boxes from feature maps.
#pragma once

#include "jitops/torch/arguments.hpp"
#include "jitops/torch/autograd.hpp"

namespace jitops {
namespace detail {

// A pooling or its backward pass: name(source, boxes, sizes..., settings..., channels_last, max_of).
struct Direction {
  const char* name;
  Arguments sizes;  // of its result
  bool takes_list = false;
};

// Both are linear in the source, and each is the other's derivative. `opposite` may rely on a valid source.
inline Tensors linear(const Direction& own, c10::function_ref<Direction()> opposite, const Tensors& source,
                      const at::Tensor& boxes, const Arguments& settings, bool channels_last,
                      const at::Tensor& max_of = {}) {
  Arguments arguments{own.takes_list ? c10::IValue(source) : c10::IValue(source[0]), boxes};
  arguments.insert(arguments.end(), own.sizes.begin(), own.sizes.end());
  arguments.insert(arguments.end(), settings.begin(), settings.end());
  arguments.emplace_back(channels_last);
  if (max_of.defined()) arguments.emplace_back(max_of);
  return differentiable(own.name, arguments, [&] {
    const auto compute = [own, settings, back = opposite(), like = is_channels_last(source[0])](const Backward& pass) {
      return linear(back, [&] { return own; }, pass.grads, pass.saved[0], settings, like, pass.saved[1]);
    };
    return Derivative{{boxes, max_of}, compute};
  });
}

struct Pooling {
  const char* name;
  const char* backward;
  int64_t box_columns;

  at::Tensor operator()(const at::Tensor& input, const Boxes& boxes, HeightWidth size, const Arguments& settings,
                        bool channels_last = false, const at::Tensor& max_of = {}) const {
    const auto spread = [&] { return Direction{backward, {input.size(0), input.size(2), input.size(3)}}; };
    return linear({name, {size.height, size.width}}, spread, {input}, boxes.joined(name, input, box_columns), settings,
                  channels_last, max_of)[0];
  }
};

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
  const bool takes_max = detail::choice("roi_align", "pool_mode", pool_mode, {"avg", "max"}) == 1;
  constexpr detail::Pooling kPool{"roi_align", "roi_align_backward", 4};
  return kPool(input, boxes, output_size, {spatial_scale, sampling_ratio, aligned}, channels_last,
               takes_max ? input : at::Tensor());
}

inline at::Tensor multiscale_roi_align(at::TensorList features, const Boxes& boxes, HeightWidth output_size,
                                       at::ArrayRef<double> spatial_scales, int64_t sampling_ratio = -1,
                                       bool aligned = false, double canonical_scale = 224, int64_t canonical_level = 4,
                                       bool channels_last = false) {
  constexpr const char* kName = "multiscale_roi_align";
  TORCH_CHECK_VALUE(!features.empty(), kName, ": features must not be empty");
  const auto spread = [&] {
    std::vector<int64_t> heights;
    std::vector<int64_t> widths;
    for (const at::Tensor& level : features) {
      heights.push_back(level.size(2));
      widths.push_back(level.size(3));
    }
    return detail::Direction{"multiscale_roi_align_backward", {features[0].size(0), heights, widths}};
  };
  return detail::linear({kName, {output_size.height, output_size.width}, true}, spread, detail::reconciled(features),
                        boxes.joined(kName, features[0], 4),
                        {spatial_scales.vec(), sampling_ratio, aligned, canonical_scale, canonical_level},
                        channels_last)[0];
}

inline at::Tensor roi_align_rotated(const at::Tensor& input, const Boxes& boxes, HeightWidth output_size,
                                    double spatial_scale = 1.0, int64_t sampling_ratio = 0, bool aligned = true,
                                    bool clockwise = false, bool channels_last = false) {
  constexpr detail::Pooling kPool{"roi_align_rotated", "roi_align_rotated_backward", 5};
  return kPool(input, boxes, output_size, {spatial_scale, sampling_ratio, aligned, clockwise}, channels_last);
}

inline at::Tensor rroi_align(const at::Tensor& input, const Boxes& boxes, HeightWidth output_size,
                             double spatial_scale = 1.0, bool channels_last = false) {
  constexpr detail::Pooling kPool{"rroi_align", "rroi_align_backward", 5};
  return kPool(input, boxes, output_size, {spatial_scale}, channels_last);
}

inline at::Tensor ps_roi_align(const at::Tensor& input, const Boxes& boxes, HeightWidth output_size,
                               double spatial_scale = 1.0, int64_t sampling_ratio = -1) {
  constexpr detail::Pooling kPool{"ps_roi_align", "ps_roi_align_backward", 4};
  return kPool(input, boxes, output_size, {spatial_scale, sampling_ratio});
}

inline at::Tensor ps_roi_pool(const at::Tensor& input, const Boxes& boxes, HeightWidth output_size,
                              double spatial_scale = 1.0) {
  constexpr detail::Pooling kPool{"ps_roi_pool", "ps_roi_pool_backward", 4};
  return kPool(input, boxes, output_size, {spatial_scale});
}

inline at::Tensor roi_pool(const at::Tensor& input, const Boxes& boxes, HeightWidth output_size,
                           double spatial_scale = 1.0) {
  const at::Tensor rois = boxes.joined("roi_pool", input, 4);
  const auto compute = [=](const detail::Backward& pass) {
    const at::Tensor& map = pass.saved[0];
    return detail::without_derivative(
        "roi_pool_backward", {pass.grads[0], pass.saved[1], map, spatial_scale, detail::is_channels_last(map)});
  };
  return detail::differentiable("roi_pool", {input, rois, output_size.height, output_size.width, spatial_scale},
                                [&] { return detail::Derivative{{input, rois}, compute}; })[0];
}

}  // namespace jitops
