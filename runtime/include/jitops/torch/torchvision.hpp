// The operators that torchvision's scripted detectors call.
#pragma once

#include <ATen/core/dispatch/Dispatcher.h>
#include <torch/library.h>

#include "jitops/torch/ops/box_iou_rotated.hpp"
#include "jitops/torch/ops/nms.hpp"
#include "jitops/torch/ops/roi_align.hpp"

namespace jitops {
namespace detail {

inline at::Tensor torchvision_nms(const at::Tensor& dets, const at::Tensor& scores, double iou_threshold) {
  return nms(dets, scores, iou_threshold);
}

inline at::Tensor torchvision_roi_align(const at::Tensor& input, const at::Tensor& rois, double spatial_scale,
                                        int64_t pooled_height, int64_t pooled_width, int64_t sampling_ratio,
                                        bool aligned) {
  return roi_align(input, rois, {pooled_height, pooled_width}, spatial_scale, sampling_ratio, aligned);
}

// Recent detectors name it in a branch that they never take. Its angles are degrees, counter-clockwise on screen.
inline at::Tensor torchvision_box_iou_rotated(const at::Tensor& boxes1, const at::Tensor& boxes2) {
  const auto in_radians = [](const at::Tensor& boxes) {
    if (boxes.dim() != 2 || boxes.size(1) != 5 || !boxes.is_floating_point())
      return boxes;  // for the runtime to refuse
    const at::Tensor wide = boxes.to(c10::promoteTypes(boxes.scalar_type(), at::kFloat), false, /*copy=*/true);
    wide.select(1, 4).deg2rad_();
    return wide;
  };
  return box_iou_rotated(in_radians(boxes1), in_radians(boxes2), "iou", false, /*clockwise=*/false).to(at::kFloat);
}

// A kernel with no dispatch key serves every device, and does its own autograd.
inline bool define_torchvision_ops() {
  if (c10::Dispatcher::singleton().findSchema({"torchvision::nms", ""})) return false;
  // Never destroyed, since that would remove the operators from under models that outlive it.
  static auto& library = *new torch::Library(torch::Library::FRAGMENT, "torchvision", std::nullopt, __FILE__, __LINE__);
  library.def("nms(Tensor dets, Tensor scores, float iou_threshold) -> Tensor", &torchvision_nms);
  library.def(
      "roi_align(Tensor input, Tensor rois, float spatial_scale, SymInt pooled_height, SymInt pooled_width,"
      " int sampling_ratio, bool aligned) -> Tensor",
      &torchvision_roi_align);
  library.def("box_iou_rotated(Tensor boxes1, Tensor boxes2) -> Tensor", &torchvision_box_iou_rotated);
  return true;
}

}  // namespace detail

// Call before torch::jit::load. It does nothing if the operators exist already. Loading torchvision's own library
// afterwards ends the process, since torch allows an operator only one definition.
inline void register_torchvision_ops() { [[maybe_unused]] static const bool once = detail::define_torchvision_ops(); }

}  // namespace jitops
