// Operators on boxes and lanes.
#pragma once

#include <tuple>

#include "jitops/torch/arguments.hpp"
#include "jitops/torch/autograd.hpp"

namespace jitops {
namespace detail {

// Floats are left for the runtime to refuse.
inline at::Tensor as_int64(const std::optional<at::Tensor>& given) {
  const at::Tensor labels = or_absent(given);
  return labels.defined() && at::isIntegralType(labels.scalar_type(), true) ? labels.to(at::kLong) : labels;
}

}  // namespace detail

inline at::Tensor nms(const at::Tensor& boxes, const at::Tensor& scores, double iou_threshold, int64_t offset = 0) {
  return detail::call("nms", {boxes, scores, iou_threshold, offset})[0];
}

inline at::Tensor batched_nms(const at::Tensor& boxes, const at::Tensor& scores, const at::Tensor& idxs,
                              double iou_threshold) {
  return detail::call("batched_nms", {boxes, scores, detail::as_int64(idxs), iou_threshold})[0];
}

// Returns the indices, padded with -1, and how many are real.
inline std::tuple<at::Tensor, at::Tensor> nms_padded(const at::Tensor& boxes, const at::Tensor& scores,
                                                     double iou_threshold, int64_t max_output,
                                                     const std::optional<at::Tensor>& idxs = std::nullopt) {
  const auto outputs = detail::call("nms_padded", {boxes, scores, iou_threshold, max_output, detail::as_int64(idxs)});
  return {outputs[0], outputs[1]};
}

inline at::Tensor nms_rotated(const at::Tensor& boxes, const at::Tensor& scores, double iou_threshold,
                              const std::optional<at::Tensor>& labels = std::nullopt, bool clockwise = true) {
  return detail::call("nms_rotated", {boxes, scores, iou_threshold, detail::as_int64(labels), clockwise})[0];
}

inline at::Tensor box_iou_rotated(const at::Tensor& boxes1, const at::Tensor& boxes2, std::string_view mode = "iou",
                                  bool aligned = false, bool clockwise = true) {
  const bool iof = detail::choice("box_iou_rotated", "mode", mode, {"iou", "iof"}) == 1;
  const detail::Arguments arguments{boxes1, boxes2, iof, clockwise};
  if (!aligned) return detail::without_derivative("box_iou_rotated", arguments)[0];
  const auto compute = [=](const detail::Backward& pass) {
    return detail::without_derivative("box_iou_rotated_aligned_backward",
                                      {pass.grads[0], pass.saved[0], pass.saved[1], iof, clockwise});
  };
  return detail::differentiable("box_iou_rotated_aligned", arguments,
                                [&] { return detail::Derivative{{boxes1, boxes2}, compute}; })[0];
}

inline at::Tensor lane_interp(const at::Tensor& points, const at::Tensor& locations, int64_t direction) {
  return detail::call("lane_interp", {points, locations, direction})[0];
}

}  // namespace jitops
