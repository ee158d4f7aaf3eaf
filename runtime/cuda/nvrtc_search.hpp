// Finds the NVRTC libraries on this machine, and the one that suits a GPU.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cuda/nvrtc.hpp"

namespace jitops::cuda {

std::vector<const Nvrtc*> all_nvrtcs();

struct Compiler {
  const Nvrtc* nvrtc;
  Target target;
};

// Throws an `unavailable` error that names the package to install.
Compiler choose_compiler(const Gpu& gpu);

// The compiler for the earliest of these targets that has one.
std::optional<Compiler> find_compiler(const Gpu& gpu, const std::vector<Target>& targets);

// The command that installs an NVRTC for this target, given the newest CUDA that the driver supports.
std::string install_advice(int arch, int driver_major);

}  // namespace jitops::cuda
