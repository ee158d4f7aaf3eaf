// From a variant to a function on a GPU: the disk cache first, then NVRTC.
#pragma once

#include "cuda/driver.hpp"
#include "jit/program.hpp"

namespace jitops::cuda {

// Fills in the row, but for the entry point, which it returns. The context of the row's device must be current.
// Throws an `unavailable` error if the cache has no usable image and compiling is off or impossible.
Function load_function(const Driver& driver, const Variant& variant, LoadedKernel& row);

}  // namespace jitops::cuda
