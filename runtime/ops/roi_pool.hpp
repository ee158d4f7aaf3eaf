#pragma once

#include "ops/operator.hpp"

namespace jitops {

Operator roi_pool_operator();
Operator roi_pool_backward_operator();
Operator roi_pool_argmax_operator();
Operator roi_pool_argmax_backward_operator();

}  // namespace jitops
