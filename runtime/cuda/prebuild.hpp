// Fills the cache ahead of time. It needs NVRTC, but no driver and no GPU.
#pragma once

#include <string_view>
#include <vector>

#include "cuda/nvrtc_search.hpp"

namespace jitops::cuda {

// Every installed NVRTC major version, for every target that it supports. The targets come from the
// first of these that has any: `arch_list`, JITOPS_ARCH, TORCH_CUDA_ARCH_LIST, the GPUs at hand.
std::vector<Compiler> prebuild_compilers(std::string_view arch_list);

// Returns whether it had to compile.
bool prebuild(const Variant& variant, const Compiler& compiler);

// The CUDA version that a driver must support to load this compiler's images.
Version oldest_driver(const Compiler& compiler);

}  // namespace jitops::cuda
