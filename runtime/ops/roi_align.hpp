#pragma once

#include "ops/operator.hpp"

namespace jitops {

Operator roi_align_operator();
Operator roi_align_backward_operator();
Operator roi_align_argmax_operator();
Operator roi_align_argmax_backward_operator();
Operator roi_align_legacy_operator();
Operator roi_align_legacy_backward_operator();
Operator multiscale_roi_align_operator();
Operator multiscale_roi_align_backward_operator();

}  // namespace jitops
