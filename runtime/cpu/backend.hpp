#pragma once

#include <cstring>
#include <memory>
#include <vector>

#include "jit/backend.hpp"

namespace jitops::cpu {

// What the backends that work on the host's memory share.
class HostBackend : public Backend {
 public:
  void zero(void* memory, size_t bytes) final {
    if (bytes > 0) std::memset(memory, 0, bytes);
  }
  int64_t read(const void* number) final { return *static_cast<const int64_t*>(number); }
  void* temporary(size_t bytes) final { return temporaries_.emplace_back(new std::byte[bytes]).get(); }

 private:
  std::vector<std::unique_ptr<std::byte[]>> temporaries_;
};

// Runs the generic kernels that were compiled into the library.
class CpuBackend final : public HostBackend {
 public:
  // With 0 threads, it uses every processor that it may.
  explicit CpuBackend(int threads) : threads_(threads) {}

  [[nodiscard]] bool is_cpu() const override { return true; }
  [[nodiscard]] int processors() const override;
  bool offers(const Variant& /*variant*/) override { return false; }
  void launch_with(const Variant& variant, const Grid& grid, const void* const* arguments) override;
  void run(const Loop& loop, const void* params) override;

 private:
  int threads_;
};

}  // namespace jitops::cpu
