#pragma once

#include "cpu/backend.hpp"

namespace jitops::cpu {

// Where GPUs have their indices, in tables of what is loaded.
inline constexpr int kEmulatorPlace = -1;

// Kernels that load after this are watched for races, as they are under JITOPS_DEBUG.
void watch_accesses();

// The host's compiler takes some code that no GPU's does. Returns false, with a warning, if an installed NVRTC refuses.
// api/emulator.cpp defines it, since this folder does not know NVRTC.
bool compiles_for_gpus(const Variant& variant);

// Compiles a GPU kernel's own source with the host's C++ compiler, and runs it on host memory. It is
// for checking kernels where there is no GPU, not for speed.
class EmulatorBackend final : public HostBackend {
 public:
  // A tiny GPU, so that small tests reach the kernels for large problems.
  [[nodiscard]] int processors() const override { return 3; }
  [[nodiscard]] GpuSize gpu_size() const override { return {processors(), 65536, 65536}; }
  bool offers(const Variant& /*variant*/) override { return true; }
  void launch_with(const Variant& variant, const Grid& grid, const void* const* arguments) override;
  std::span<const uint32_t> parameters_of(const Variant& variant) override { return load(variant).parameters; }

  static LoadedKernel& load(const Variant& variant);
};

}  // namespace jitops::cpu
