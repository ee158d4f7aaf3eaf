// From a variant to a function on a GPU: the disk cache first, then NVRTC.
#pragma once

#include "cuda/driver.hpp"
#include "jit/program.hpp"

namespace jitops::cuda {

struct LoadedFunction {
  Function function = nullptr;
  std::vector<uint32_t> parameters;
};

// The device's context must be current. Throws an `unavailable` error if the cache has no usable image
// and compiling is off or impossible.
LoadedFunction load_function(const Driver& driver, const Gpu& gpu, const Program& program);

}  // namespace jitops::cuda
