// The CUDA runtime's calls that allocate and describe memory.
#pragma once

#include <type_traits>

#include "shims/cuda/constants.h"
#include "shims/cuda/status.h"

namespace jitops::ext {

template <class T>
void** untyped(T** pointer) {
  return reinterpret_cast<void**>(const_cast<std::remove_cv_t<T>**>(pointer));
}

inline cudaError_t allocate_memory(int kind, size_t bytes, unsigned flags, void** memory) {
  *memory = nullptr;
  return bytes == 0 ? cudaSuccess : report(gpu().allocate(kind, bytes, flags, memory));
}

inline cudaError_t release_memory(int kind, void* memory) {
  return memory == nullptr ? cudaSuccess : report(gpu().release(kind, memory));
}

}  // namespace jitops::ext

// NOLINTBEGIN(*-identifier-naming): the names are CUDA's
template <class T>
cudaError_t cudaMalloc(T** memory, size_t bytes) {
  return jitops::ext::allocate_memory(JITOPS_EXT_DEVICE_MEMORY, bytes, 0, jitops::ext::untyped(memory));
}
template <class T>
cudaError_t cudaMallocManaged(T** memory, size_t bytes, unsigned flags = cudaMemAttachGlobal) {
  return jitops::ext::allocate_memory(JITOPS_EXT_MANAGED_MEMORY, bytes, flags, jitops::ext::untyped(memory));
}
template <class T>
cudaError_t cudaHostAlloc(T** memory, size_t bytes, unsigned flags) {
  return jitops::ext::allocate_memory(JITOPS_EXT_PINNED_MEMORY, bytes, flags, jitops::ext::untyped(memory));
}
template <class T>
cudaError_t cudaMallocHost(T** memory, size_t bytes, unsigned flags = cudaHostAllocDefault) {
  return cudaHostAlloc(memory, bytes, flags);
}

template <class T>
cudaError_t cudaMallocPitch(T** memory, size_t* pitch, size_t row_bytes, size_t rows) {
  constexpr size_t kAlignment = 512;
  size_t bytes = 0;
  *pitch = (row_bytes + kAlignment - 1) / kAlignment * kAlignment;
  if (*pitch < row_bytes || __builtin_mul_overflow(*pitch, rows, &bytes)) {
    return jitops::ext::report(cudaErrorMemoryAllocation);
  }
  return cudaMalloc(memory, bytes);
}

template <class T>
cudaError_t cudaMallocAsync(T** memory, size_t bytes, cudaStream_t stream) {
  namespace ext = jitops::ext;
  *memory = nullptr;
  if (bytes == 0) return cudaSuccess;
  return ext::report(ext::gpu().allocate_on_stream(bytes, ext::table_stream(stream), ext::untyped(memory)));
}

inline cudaError_t cudaFree(void* memory) { return jitops::ext::release_memory(JITOPS_EXT_DEVICE_MEMORY, memory); }
inline cudaError_t cudaFreeHost(void* memory) { return jitops::ext::release_memory(JITOPS_EXT_PINNED_MEMORY, memory); }
inline cudaError_t cudaFreeAsync(void* memory, cudaStream_t stream) {
  if (memory == nullptr) return cudaSuccess;
  return jitops::ext::report(jitops::ext::gpu().release_on_stream(memory, jitops::ext::table_stream(stream)));
}

inline cudaError_t cudaHostRegister(void* memory, size_t bytes, unsigned flags) {
  return jitops::ext::report(jitops::ext::gpu().pin(memory, bytes, flags));
}
inline cudaError_t cudaHostUnregister(void* memory) { return jitops::ext::report(jitops::ext::gpu().unpin(memory)); }

inline cudaError_t cudaMemGetInfo(size_t* free_bytes, size_t* total_bytes) {
  const jitops_ext_gpu& gpu = jitops::ext::gpu();
  int device = 0;
  int status = gpu.current_device(&device);
  if (status == cudaSuccess) status = gpu.device_memory(device, total_bytes);
  if (status == cudaSuccess) status = gpu.free_memory(free_bytes);
  return jitops::ext::report(status);
}

struct cudaPointerAttributes {
  cudaMemoryType type;
  int device;
  void* devicePointer;
  void* hostPointer;
  cudaMemoryType memoryType;  // this and isManaged are CUDA 10's
  int isManaged;
};

// Addresses are unified, so memory that both sides can reach has one address.
inline cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* memory) {
  int number = 0;
  int device = cudaInvalidDeviceId;
  if (const int status = jitops::ext::gpu().locate(memory, &number, &device)) return jitops::ext::report(status);
  const auto type = static_cast<cudaMemoryType>(number);
  const bool managed = type == cudaMemoryTypeManaged;
  const bool known = type != cudaMemoryTypeUnregistered;
  void* const address = const_cast<void*>(memory);
  *attributes = {type,
                 known ? device : cudaInvalidDeviceId,
                 known ? address : nullptr,
                 type == cudaMemoryTypeDevice ? nullptr : address,
                 managed ? cudaMemoryTypeDevice : type,
                 managed ? 1 : 0};
  return cudaSuccess;
}

template <class T>
cudaError_t cudaHostGetDevicePointer(T** on_device, void* on_host, unsigned /*flags*/) {
  cudaPointerAttributes attributes{};
  if (const cudaError_t error = cudaPointerGetAttributes(&attributes, on_host)) return error;
  *jitops::ext::untyped(on_device) = attributes.devicePointer;
  return jitops::ext::report(attributes.devicePointer != nullptr ? cudaSuccess : cudaErrorInvalidValue);
}
// NOLINTEND(*-identifier-naming)
