// The CUDA driver, opened and initialised at first use and never at import.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <vector>

#include "core/os/library.hpp"
#include "cuda/driver_api.hpp"
#include "cuda/target.hpp"

namespace jitops::cuda {

class Driver : public DriverApi {
 public:
  // Throws an `unavailable` error, with a remedy, unless there is a usable driver and a GPU.
  static const Driver& get();

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] Version version() const { return version_; }
  [[nodiscard]] const std::vector<Gpu>& gpus() const { return gpus_; }
  [[nodiscard]] const Gpu& gpu(int index) const;

  // The context that the CUDA runtime, and so torch, uses for this device.
  [[nodiscard]] Context primary_context(int index) const;

  // Whether the current context is a green one of this device: its primary context, with only some of the SMs.
  [[nodiscard]] bool is_in_green_context(int index) const;

  // Without them there is no cuMemAllocAsync, as on some virtual GPUs.
  [[nodiscard]] bool has_memory_pools(int index) const;

  [[noreturn]] void refuse(Result result, std::string_view action) const;
  void check(Result result, std::string_view action) const {
    if (result != kSuccess) refuse(result, action);
  }

  // One of the driver's functions that DriverApi lacks. Throws an `unavailable` error.
  [[nodiscard]] void* symbol(const char* name) const { return library_.symbol(name); }

 private:
  Driver();
  void initialise();
  [[nodiscard]] int handle(int index) const;
  [[nodiscard]] Gpu query_gpu(int index) const;

  os::Library library_;
  std::string path_;
  Version version_;
  std::vector<Gpu> gpus_;
  mutable std::vector<std::atomic<Context>> contexts_;
  Result (*green_context_of_)(Stream stream, void** green_context) = nullptr;  // from CUDA 12.4
};

// Makes a device's primary context current, and then puts back what was there. Autograd's threads
// may have no context at all, and the current device need not be the tensors'.
class ContextScope {
 public:
  // A green context has a default stream of its own, which is the one that the caller means by stream 0.
  enum class Green : uint8_t { keep, leave };

  ContextScope(const Driver& driver, int device, Green green = Green::keep);
  ~ContextScope();
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;

 private:
  const Driver& driver_;
  bool pushed_ = false;
};

}  // namespace jitops::cuda
