// Runs a grid on one CPU thread: block after block, with a fiber for each of a block's threads.
#pragma once

#include "cpu/emulated_kernel.hpp"
#include "jit/backend.hpp"

namespace jitops::cpu {

// Throws a `device` error if the kernel traps, crashes or is interrupted, or its threads wait for each other in vain.
void run_grid(EmulatedKernel& kernel, const Grid& grid, const void* const* arguments);

}  // namespace jitops::cpu
