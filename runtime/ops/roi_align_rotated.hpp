#pragma once

#include "ops/operator.hpp"

namespace jitops {

Operator roi_align_rotated_operator();
Operator roi_align_rotated_backward_operator();

}  // namespace jitops
