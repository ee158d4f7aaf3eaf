#pragma once

#include "ops/call.hpp"

namespace jitops {

void run_lowered_forward(const Call& call);
void run_lowered_backward(const Call& call);

}  // namespace jitops
