#pragma once

#include "ops/operator.hpp"

namespace jitops {

Operator nms_operator();

}  // namespace jitops
