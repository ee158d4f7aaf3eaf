#pragma once

#include "ops/call.hpp"

namespace jitops {

// Runs deform_conv2d as one kernel, if its groups are small and a GPU offers that.
bool try_direct_forward(const Call& call);

}  // namespace jitops
