#pragma once

#include "ops/operator.hpp"

namespace jitops {

Operator soft_nms_operator();

}  // namespace jitops
