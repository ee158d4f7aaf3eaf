#pragma once

#include "cpu/backend.hpp"

namespace jitops::cpu {

// Compiles a GPU kernel's own source with the host's C++ compiler, and runs it on host memory. It is
// for checking kernels where there is no GPU, not for speed.
class EmulatorBackend final : public HostBackend {
 public:
  // Few, so that small tests already make blocks share work.
  [[nodiscard]] int processors() const override { return 3; }
  bool offers(const Variant& /*variant*/) override { return true; }
  void launch(const Variant& variant, Grid grid, const void* params) override;
};

}  // namespace jitops::cpu
