// What `extern __shared__` arrays point to. The runtime watches the part that a launch has not asked for.
#pragma once

#include "emulator/builtins.cuh"

namespace jitops::kernels::emulator {

alignas(128) inline char dynamic_shared[kSharedBytes];

}  // namespace jitops::kernels::emulator

JITOPS_EXPORT char* const jitops_dynamic_shared = jitops::kernels::emulator::dynamic_shared;
