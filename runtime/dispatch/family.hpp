// All that a family in ops/ needs in order to declare its operators, choose their kernels and launch them.
#pragma once

#include "common/divisor.cuh"
#include "core/error.hpp"
#include "dispatch/candidates.hpp"
#include "dispatch/kernel_arguments.hpp"
#include "dispatch/planner.hpp"

namespace jitops {

using kernels::ceil_div, kernels::Divisor, kernels::kWarpSize, kernels::next_multiple;

}  // namespace jitops
