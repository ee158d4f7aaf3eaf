#pragma once

#include "ops/operator.hpp"

namespace jitops {

Operator grid_sample_operator();
Operator grid_sample_backward_operator();

}  // namespace jitops
