#pragma once

#include "ops/operator.hpp"

namespace jitops {

Operator roi_pool_operator();
Operator roi_pool_backward_operator();

}  // namespace jitops
