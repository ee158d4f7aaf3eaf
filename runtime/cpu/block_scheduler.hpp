// Runs a grid on one CPU thread: block after block, with a fiber for each of a block's threads.
#pragma once

#include "emulator/interface.cuh"
#include "jit/backend.hpp"

namespace jitops::cpu {

// Throws a `device` error if the kernel traps or its threads wait for each other in vain.
void run_grid(kernels::emulator::ThreadEntry entry, const Grid& grid, const void* const* arguments);

}  // namespace jitops::cpu
