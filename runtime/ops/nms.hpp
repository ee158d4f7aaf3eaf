#pragma once

#include "ops/operator.hpp"

namespace jitops {

Operator nms_operator();
Operator batched_nms_operator();
Operator nms_padded_operator();
Operator nms_rotated_operator();
Operator nms_legacy_operator();

}  // namespace jitops
