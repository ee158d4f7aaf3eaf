// One NVRTC library.
#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "cuda/nvrtc_api.hpp"
#include "cuda/target.hpp"
#include "jit/cache_entry.hpp"
#include "jit/program.hpp"

namespace jitops::cuda {

// A variant's program, as NVRTC of any version compiles it.
Program device_program(const Variant& variant, int arch);

// The NVRTC version that made a cache entry; empty if another compiler did.
std::optional<Version> nvrtc_version_of(const CacheEntry& entry);

class Nvrtc {
 public:
  // Throws an `unavailable` error if the file is not a usable NVRTC.
  explicit Nvrtc(const std::string& path);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] Version version() const { return version_; }
  [[nodiscard]] const std::vector<int>& archs() const { return archs_; }
  [[nodiscard]] bool supports(Target target) const;

  // Throws a `compile` error that holds the compiler's log.
  [[nodiscard]] CacheEntry compile(const Program& program, Target target) const;

 private:
  void check(int result) const;
  [[nodiscard]] std::vector<std::string> options_for(const Program& program, Target target) const;
  [[nodiscard]] CacheEntry compile_here(const Program& program, Target target,
                                        const std::vector<std::string>& options) const;

  NvrtcApi api_{};
  int (*set_flow_callback_)(NvrtcProgram, int (*)(void*, void*), void*) = nullptr;  // from NVRTC 12.8 on
  std::string path_;
  Version version_;
  std::vector<int> archs_;
  mutable std::atomic<bool> has_compiled_ = false;
};

}  // namespace jitops::cuda
