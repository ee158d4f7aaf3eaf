#pragma once

#include "ops/operator.hpp"

namespace jitops {

Operator sigmoid_focal_loss_operator();
Operator sigmoid_focal_loss_backward_operator();

}  // namespace jitops
