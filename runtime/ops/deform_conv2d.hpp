#pragma once

#include "ops/operator.hpp"

namespace jitops {

Operator deform_conv2d_operator();
Operator deform_conv2d_backward_operator();

}  // namespace jitops
