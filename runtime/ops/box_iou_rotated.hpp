#pragma once

#include "ops/operator.hpp"

namespace jitops {

Operator box_iou_rotated_operator();
Operator box_iou_rotated_aligned_operator();
Operator box_iou_rotated_aligned_backward_operator();
Operator sort_vertices_operator();

}  // namespace jitops
