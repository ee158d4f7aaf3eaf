// NVIDIA's libraries for device code: cooperative groups, cuRAND, CUB, libcu++ and mma.h.
#pragma once

#include "frontend/reach.hpp"
#include "jit/program.hpp"

namespace jitops::frontend {

// Puts the #include lines of those that a kernel uses around the program's source, which so far has the shims. A
// library is used if `tokens` include it and the kernel's `names` call for it, so other kernels of the file need no
// headers. Throws an `unavailable` error for what the emulator cannot run.
void include_libraries(Tokens tokens, const Names& names, Machine machine, Program& program);

}  // namespace jitops::frontend
