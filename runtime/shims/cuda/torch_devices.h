// c10::cuda and at::cuda: devices, their guards, and the sizes of grids.
#pragma once

#include <algorithm>
#include <limits>
#include <optional>

#include "shims/cuda/devices.h"
#include "shims/cuda/errors.h"
#include "shims/torch.h"
#include "shims/vector_types.h"

namespace jitops::ext {

// -1 for the current device.
JITOPS_LAZY int cuda_index(c10::Device device) {
  TORCH_CHECK(device.is_cuda(), "Expected a CUDA device, but got ", device);
  return device.index();
}

JITOPS_LAZY c10::Device cuda_device(int64_t index) {
  return {c10::DeviceType::CUDA, static_cast<c10::DeviceIndex>(index)};
}

}  // namespace jitops::ext

// NOLINTBEGIN(*-identifier-naming): the names are torch's
namespace c10::cuda {

JITOPS_LAZY DeviceIndex device_count() {
  int count = 0;
  return jitops::ext::gpu().device_count(&count) == cudaSuccess ? count : 0;
}
JITOPS_LAZY DeviceIndex device_count_ensure_non_zero() {
  const DeviceIndex count = device_count();
  TORCH_CHECK(count > 0, "No CUDA GPUs are available");
  return count;
}
JITOPS_LAZY DeviceIndex current_device() {
  int device = 0;
  jitops::ext::require(jitops::ext::gpu().current_device(&device));
  return device;
}
JITOPS_LAZY void set_device(int64_t device) { jitops::ext::require(jitops::ext::gpu().set_device(device)); }
JITOPS_LAZY void device_synchronize() { cudaDeviceSynchronize(); }

JITOPS_LAZY cudaError_t GetDeviceCount(int* count) { return cudaGetDeviceCount(count); }
JITOPS_LAZY cudaError_t SetDevice(int64_t device) { return cudaSetDevice(device); }
JITOPS_LAZY cudaError_t MaybeSetDevice(int64_t device) { return cudaSetDevice(device); }
template <class Index>
cudaError_t GetDevice(Index* device) {
  int index = 0;
  const cudaError_t error = cudaGetDevice(&index);
  *device = index;
  return error;
}
JITOPS_LAZY DeviceIndex ExchangeDevice(int64_t device) {
  const DeviceIndex original = current_device();
  if (device != original) set_device(device);
  return original;
}

class CUDAGuard {
 public:
  explicit CUDAGuard(int64_t device) : original_(cuda::current_device()), current_(original_) {
    if (device != original_) set_index(device);
  }
  explicit CUDAGuard(Device device) : CUDAGuard(jitops::ext::cuda_index(device)) {}
  CUDAGuard(const CUDAGuard&) = delete;
  CUDAGuard& operator=(const CUDAGuard&) = delete;
  ~CUDAGuard() { jitops::ext::gpu().set_device(original_); }  // NOLINT(*-exception-escape): the table is known

  void set_index(int64_t device) {
    if (device == -1) return;
    cuda::set_device(device);
    current_ = device;
  }
  void set_device(Device device) { set_index(jitops::ext::cuda_index(device)); }
  void reset_device(Device device) { set_device(device); }
  [[nodiscard]] Device original_device() const { return jitops::ext::cuda_device(original_); }
  [[nodiscard]] Device current_device() const { return jitops::ext::cuda_device(current_); }

 private:
  int original_;
  int current_;
};

class OptionalCUDAGuard {
 public:
  OptionalCUDAGuard() = default;
  JITOPS_LAZY explicit OptionalCUDAGuard(std::optional<Device> device) {
    if (device) set_device(*device);
  }
  JITOPS_LAZY explicit OptionalCUDAGuard(std::optional<int64_t> device) {
    if (device) set_index(*device);
  }

  JITOPS_LAZY void set_index(int64_t device) {
    if (guard_) {
      guard_->set_index(device);
    } else {
      guard_.emplace(device);
    }
  }
  JITOPS_LAZY void set_device(Device device) { set_index(jitops::ext::cuda_index(device)); }
  JITOPS_LAZY void reset_device(Device device) { set_device(device); }
  JITOPS_LAZY void reset() { guard_.reset(); }
  JITOPS_LAZY [[nodiscard]] std::optional<Device> original_device() const {
    return guard_ ? std::optional(guard_->original_device()) : std::nullopt;
  }
  JITOPS_LAZY [[nodiscard]] std::optional<Device> current_device() const {
    return guard_ ? std::optional(guard_->current_device()) : std::nullopt;
  }

 private:
  std::optional<CUDAGuard> guard_;
};

}  // namespace c10::cuda

namespace at::cuda {

using namespace c10::cuda;

JITOPS_LAZY int64_t getNumGPUs() { return device_count(); }
JITOPS_LAZY bool is_available() { return device_count() > 0; }

// Whether every tensor is on the current GPU.
JITOPS_LAZY bool check_device(TensorList tensors) {
  return std::all_of(tensors.begin(), tensors.end(),
                     [](const Tensor& each) { return each.is_cuda() && each.get_device() == current_device(); });
}

JITOPS_LAZY cudaDeviceProp* getDeviceProperties(int64_t device) {
  cudaDeviceProp* properties = nullptr;
  jitops::ext::require(jitops::ext::find_properties(device == -1 ? current_device() : device, &properties));
  return properties;
}
JITOPS_LAZY cudaDeviceProp* getCurrentDeviceProperties() { return getDeviceProperties(-1); }
JITOPS_LAZY int warp_size() { return getCurrentDeviceProperties()->warpSize; }

inline constexpr uint32_t AT_APPLY_THREADS_PER_BLOCK = 512;
inline constexpr uint32_t AT_APPLY_BLOCKS_PER_SM = 4;

JITOPS_LAZY dim3 getApplyBlock(int threads = AT_APPLY_THREADS_PER_BLOCK) { return {static_cast<unsigned>(threads)}; }

template <int step = 1>
bool getApplyGrid(uint64_t elements, dim3& grid, int64_t device, int threads = AT_APPLY_THREADS_PER_BLOCK) {
  if (device == -1) return false;
  const uint64_t per_block = static_cast<uint64_t>(threads) * step;
  const uint64_t blocks = (elements + per_block - 1) / per_block;
  const uint64_t most = getDeviceProperties(device)->maxGridSize[0];
  grid = dim3(static_cast<unsigned>(blocks < most ? blocks : most));
  return true;
}

namespace detail {

JITOPS_LAZY int GET_BLOCKS(int64_t elements, int64_t threads = 1024) {
  TORCH_CHECK(elements > 0, "A launch needs at least one element, but got ", elements);
  const int64_t blocks = (elements - 1) / threads + 1;
  TORCH_CHECK(blocks <= std::numeric_limits<int>::max(), elements, " elements need more blocks than a grid has");
  return static_cast<int>(blocks);
}

inline constexpr int CUDA_NUM_THREADS = 1024;

}  // namespace detail
}  // namespace at::cuda
// NOLINTEND(*-identifier-naming)
