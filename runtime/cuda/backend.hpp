#pragma once

#include "cuda/driver.hpp"
#include "jit/backend.hpp"

namespace jitops::cuda {

// Launches on the tensors' device and the caller's stream.
class GpuBackend final : public Backend {
 public:
  GpuBackend(int device, void* stream);
  ~GpuBackend() override;
  GpuBackend(const GpuBackend&) = delete;
  GpuBackend& operator=(const GpuBackend&) = delete;

  [[nodiscard]] int processors() const override { return gpu_.multiprocessors; }
  [[nodiscard]] GpuSize gpu_size() const override {
    return {gpu_.multiprocessors, gpu_.cache_bytes, gpu_.shared_bytes};
  }
  bool offers(const Variant& variant) override;
  void load_together(std::span<const Variant* const> variants) override;
  void launch_with(const Variant& variant, const Grid& grid, const void* const* arguments) override;
  std::span<const uint32_t> parameters_of(const Variant& variant) override { return load(variant).parameters; }
  void zero(void* memory, size_t bytes) override;
  void* temporary(size_t bytes) override;
  [[nodiscard]] bool can_read() const override { return !is_capturing(); }
  int64_t read(const void* number) override;

  LoadedKernel& load(const Variant& variant);

  // Of a kernel, by the driver's numbers.
  int attribute(const Variant& variant, int attribute);
  void set_attribute(const Variant& variant, int attribute, int value);

  // Throws a value error unless the kernel can have so much dynamic shared memory.
  void allow_shared_memory(LoadedKernel& row, int64_t bytes) const;

 private:
  Function function(const Variant& variant, LoadedKernel& row);
  [[nodiscard]] bool is_capturing() const;

  const Driver& driver_;
  const Gpu& gpu_;
  int device_;
  Stream stream_;
  ContextScope context_;
  std::vector<DevicePointer> temporaries_;
  bool uses_pool_ = false;
};

}  // namespace jitops::cuda
