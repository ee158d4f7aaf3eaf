#pragma once

#include "ops/operator.hpp"

namespace jitops {

Operator rroi_align_operator();
Operator rroi_align_backward_operator();
Operator rroi_align_legacy_operator();
Operator rroi_align_legacy_backward_operator();

}  // namespace jitops
