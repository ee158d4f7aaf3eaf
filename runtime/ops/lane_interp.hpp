#pragma once

#include "ops/operator.hpp"

namespace jitops {

Operator lane_interp_operator();

}  // namespace jitops
