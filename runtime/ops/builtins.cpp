// The one list of built-in operators.
#include "ops/box_iou_rotated.hpp"
#include "ops/deform_conv2d.hpp"
#include "ops/focal_loss.hpp"
#include "ops/grid_sample.hpp"
#include "ops/lane_interp.hpp"
#include "ops/ms_deform_attn.hpp"
#include "ops/nms.hpp"
#include "ops/position_sensitive.hpp"
#include "ops/roi_align.hpp"
#include "ops/roi_align_rotated.hpp"
#include "ops/roi_pool.hpp"
#include "ops/rroi_align.hpp"
#include "ops/soft_nms.hpp"

namespace jitops {

const std::vector<Operator>& builtin_operators() {
  static const auto& operators = *new std::vector<Operator>{
      batched_nms_operator(),
      box_iou_rotated_operator(),
      box_iou_rotated_aligned_operator(),
      box_iou_rotated_aligned_backward_operator(),
      deform_conv2d_operator(),
      deform_conv2d_backward_operator(),
      grid_sample_operator(),
      grid_sample_backward_operator(),
      lane_interp_operator(),
      ms_deform_attn_operator(),
      ms_deform_attn_backward_operator(),
      multiscale_roi_align_operator(),
      multiscale_roi_align_backward_operator(),
      nms_operator(),
      nms_legacy_operator(),
      nms_padded_operator(),
      nms_rotated_operator(),
      ps_roi_align_operator(),
      ps_roi_align_backward_operator(),
      ps_roi_pool_operator(),
      ps_roi_pool_backward_operator(),
      roi_align_operator(),
      roi_align_backward_operator(),
      roi_align_argmax_operator(),
      roi_align_argmax_backward_operator(),
      roi_align_legacy_operator(),
      roi_align_legacy_backward_operator(),
      roi_align_rotated_operator(),
      roi_align_rotated_backward_operator(),
      roi_pool_operator(),
      roi_pool_backward_operator(),
      roi_pool_argmax_operator(),
      roi_pool_argmax_backward_operator(),
      rroi_align_operator(),
      rroi_align_backward_operator(),
      rroi_align_legacy_operator(),
      rroi_align_legacy_backward_operator(),
      soft_nms_operator(),
      sort_vertices_operator(),
      sigmoid_focal_loss_operator(),
      sigmoid_focal_loss_backward_operator(),
  };
  return operators;
}

}  // namespace jitops
