#pragma once

#include <tuple>

#include "jitops/torch/arguments.hpp"
#include "jitops/torch/autograd.hpp"

namespace jitops {
namespace detail {

// Integers that are equal just where the labels are. Equal floats have equal bits, once adding has turned -0 into 0.
inline at::Tensor as_int64(const std::optional<at::Tensor>& given) {
  at::Tensor labels = or_absent(given);
  if (!labels.defined() || labels.is_complex()) return labels;
  return labels.is_floating_point() ? labels.detach().to(at::kDouble).add(0.0).view(at::kLong) : labels.to(at::kLong);
}

}  // namespace detail

inline at::Tensor nms(const at::Tensor& boxes, const at::Tensor& scores, double iou_threshold, int64_t offset = 0) {
  static const detail::Operator op("nms");
  return detail::call(op, {boxes, scores, iou_threshold, offset})[0];
}

inline at::Tensor batched_nms(const at::Tensor& boxes, const at::Tensor& scores, const at::Tensor& idxs,
                              double iou_threshold) {
  static const detail::Operator op("batched_nms");
  return detail::call(op, {boxes, scores, detail::as_int64(idxs), iou_threshold})[0];
}

// Returns the indices, padded with -1, and how many are real.
inline std::tuple<at::Tensor, at::Tensor> nms_padded(const at::Tensor& boxes, const at::Tensor& scores,
                                                     double iou_threshold, int64_t max_output,
                                                     const std::optional<at::Tensor>& idxs = std::nullopt) {
  static const detail::Operator op("nms_padded");
  const auto outputs = detail::call(op, {boxes, scores, iou_threshold, max_output, detail::as_int64(idxs)});
  return {outputs[0], outputs[1]};
}

inline at::Tensor nms_rotated(const at::Tensor& boxes, const at::Tensor& scores, double iou_threshold,
                              const std::optional<at::Tensor>& labels = std::nullopt, bool clockwise = true) {
  static const detail::Operator op("nms_rotated");
  return detail::call(op, {boxes, scores, iou_threshold, detail::as_int64(labels), clockwise})[0];
}

}  // namespace jitops
