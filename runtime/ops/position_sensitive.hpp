#pragma once

#include "ops/operator.hpp"

namespace jitops {

Operator ps_roi_align_operator();
Operator ps_roi_align_backward_operator();
Operator ps_roi_pool_operator();
Operator ps_roi_pool_backward_operator();

}  // namespace jitops
