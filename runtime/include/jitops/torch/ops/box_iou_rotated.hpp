#pragma once

#include "jitops/torch/arguments.hpp"
#include "jitops/torch/autograd.hpp"

namespace jitops {

inline at::Tensor box_iou_rotated(const at::Tensor& boxes1, const at::Tensor& boxes2, std::string_view mode = "iou",
                                  bool aligned = false, bool clockwise = true) {
  static const detail::Operator all_pairs("box_iou_rotated");
  static const detail::Operator row_by_row("box_iou_rotated_aligned");
  const bool iof = detail::choice("box_iou_rotated", "mode", mode, {"iou", "iof"}) == 1;
  return detail::differentiable(aligned ? row_by_row : all_pairs, {boxes1, boxes2, iof, clockwise})[0];
}

}  // namespace jitops
