// The one list of built-in operators.

#include "ops/grid_sample.hpp"
#include "ops/lane_interp.hpp"
#include "ops/nms.hpp"
#include "ops/position_sensitive.hpp"
#include "ops/roi_align.hpp"
#include "ops/roi_pool.hpp"
#include "ops/rroi_align.hpp"

namespace jitops {

const std::vector<Operator>& builtin_operators() {
  static const auto& operators = *new std::vector<Operator>{
      batched_nms_operator(),
      grid_sample_operator(),
      grid_sample_backward_operator(),
      lane_interp_operator(),
      multiscale_roi_align_operator(),
      multiscale_roi_align_backward_operator(),
      nms_operator(),
      nms_padded_operator(),
      ps_roi_align_operator(),
      ps_roi_align_backward_operator(),
      ps_roi_pool_operator(),
      ps_roi_pool_backward_operator(),
      roi_align_operator(),
      roi_align_backward_operator(),
      roi_pool_operator(),
      roi_pool_backward_operator(),
      rroi_align_operator(),
      rroi_align_backward_operator(),
  };
  return operators;
}

}  // namespace jitops
