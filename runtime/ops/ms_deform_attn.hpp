#pragma once

#include "ops/operator.hpp"

namespace jitops {

Operator ms_deform_attn_operator();
Operator ms_deform_attn_backward_operator();

}  // namespace jitops
