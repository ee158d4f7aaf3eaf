// The CUDA runtime's calls that copy and fill memory, that of __device__ and __constant__ variables included.
#pragma once

#include <string>

#include "shims/cuda/constants.h"
#include "shims/cuda/launch.h"
#include "shims/cuda/status.h"

namespace jitops::ext {

inline void check_pitch(size_t pitch, size_t bytes, size_t rows) {
  if (rows > 1 && pitch < bytes) throw c10::Error("CUDA error: the pitch is less than the width of a row");
}

[[gnu::noinline]] inline char* part_of_variable(const void* symbol, int use, size_t offset, size_t bytes) {
  const DeviceMemory variable = variable_at(symbol, use);
  if (offset > variable.bytes || bytes > variable.bytes - offset) {
    throw c10::Error("CUDA error: cannot copy " + std::to_string(bytes) + " bytes at offset " + std::to_string(offset) +
                     " of a device variable of " + std::to_string(variable.bytes) + " bytes");
  }
  return static_cast<char*>(variable.address) + offset;
}

// A symbol is passed as the variable itself, or as its address in a `const void*`.
inline const void* symbol_address(const void* address) { return address; }
template <class T>
const void* symbol_address(const T& variable) {
  return const_cast<const void*>(static_cast<const volatile void*>(__builtin_addressof(variable)));
}

}  // namespace jitops::ext

// NOLINTBEGIN(*-identifier-naming): the names are CUDA's

// Addresses are unified, so they tell the direction of a copy.
[[gnu::noinline]] inline cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                                                       size_t bytes, size_t rows, cudaMemcpyKind /*kind*/,
                                                       cudaStream_t stream = nullptr) {
  namespace ext = jitops::ext;
  if (bytes == 0 || rows == 0) return cudaSuccess;
  ext::check_pitch(to_pitch < from_pitch ? to_pitch : from_pitch, bytes, rows);
  return ext::perform(ext::gpu().copy(to, to_pitch, from, from_pitch, bytes, rows, ext::table_stream(stream)));
}

[[gnu::noinline]] inline cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                                                  size_t bytes, size_t rows, cudaMemcpyKind kind) {
  cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, bytes, rows, kind);
  if (kind == cudaMemcpyDeviceToDevice) return cudaSuccess;
  return jitops::ext::perform(jitops::ext::gpu().synchronize_stream(nullptr));
}

inline cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                                   cudaStream_t stream = nullptr) {
  return cudaMemcpy2DAsync(to, bytes, from, bytes, bytes, 1, kind, stream);
}
inline cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return cudaMemcpy2D(to, bytes, from, bytes, bytes, 1, kind);
}

inline cudaError_t cudaMemcpyPeerAsync(void* to, int /*to_device*/, const void* from, int /*from_device*/, size_t bytes,
                                       cudaStream_t stream = nullptr) {
  return cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, stream);
}

// It comes after the work that is queued on either device, and before any that follows.
[[gnu::noinline]] inline cudaError_t cudaMemcpyPeer(void* to, int to_device, const void* from, int from_device,
                                                    size_t bytes) {
  namespace ext = jitops::ext;
  int original = 0;
  ext::require(ext::gpu().current_device(&original));
  int status = cudaSuccess;
  for (const int device : {to_device, from_device}) {
    if (status == cudaSuccess) status = ext::gpu().set_device(device);
    if (status == cudaSuccess) status = ext::gpu().synchronize_stream(nullptr);
  }
  ext::require(ext::gpu().set_device(original));
  ext::require(status);
  return cudaMemcpy(to, from, bytes, cudaMemcpyDefault);
}

[[gnu::noinline]] inline cudaError_t cudaMemset2DAsync(void* to, size_t pitch, int byte, size_t bytes, size_t rows,
                                                       cudaStream_t stream = nullptr) {
  namespace ext = jitops::ext;
  if (bytes == 0 || rows == 0) return cudaSuccess;
  ext::check_pitch(pitch, bytes, rows);
  return ext::perform(ext::gpu().fill(to, pitch, byte & 0xff, bytes, rows, ext::table_stream(stream)));
}
inline cudaError_t cudaMemset2D(void* to, size_t pitch, int byte, size_t bytes, size_t rows) {
  return cudaMemset2DAsync(to, pitch, byte, bytes, rows);
}
inline cudaError_t cudaMemsetAsync(void* to, int byte, size_t bytes, cudaStream_t stream = nullptr) {
  return cudaMemset2DAsync(to, bytes, byte, bytes, 1, stream);
}
inline cudaError_t cudaMemset(void* to, int byte, size_t bytes) { return cudaMemsetAsync(to, byte, bytes); }

template <class T>
cudaError_t cudaMemcpyToSymbol(const T& symbol, const void* from, size_t bytes, size_t offset = 0,
                               cudaMemcpyKind kind = cudaMemcpyHostToDevice) {
  namespace ext = jitops::ext;
  return cudaMemcpy(ext::part_of_variable(ext::symbol_address(symbol), JITOPS_EXT_WRITE, offset, bytes), from, bytes,
                    kind);
}
template <class T>
cudaError_t cudaMemcpyToSymbolAsync(const T& symbol, const void* from, size_t bytes, size_t offset = 0,
                                    cudaMemcpyKind kind = cudaMemcpyHostToDevice, cudaStream_t stream = nullptr) {
  namespace ext = jitops::ext;
  void* const to = ext::part_of_variable(ext::symbol_address(symbol), JITOPS_EXT_WRITE, offset, bytes);
  return cudaMemcpyAsync(to, from, bytes, kind, stream);
}
template <class T>
cudaError_t cudaMemcpyFromSymbol(void* to, const T& symbol, size_t bytes, size_t offset = 0,
                                 cudaMemcpyKind kind = cudaMemcpyDeviceToHost) {
  namespace ext = jitops::ext;
  return cudaMemcpy(to, ext::part_of_variable(ext::symbol_address(symbol), JITOPS_EXT_READ, offset, bytes), bytes,
                    kind);
}
template <class T>
cudaError_t cudaMemcpyFromSymbolAsync(void* to, const T& symbol, size_t bytes, size_t offset = 0,
                                      cudaMemcpyKind kind = cudaMemcpyDeviceToHost, cudaStream_t stream = nullptr) {
  namespace ext = jitops::ext;
  const void* const from = ext::part_of_variable(ext::symbol_address(symbol), JITOPS_EXT_READ, offset, bytes);
  return cudaMemcpyAsync(to, from, bytes, kind, stream);
}

template <class T>
cudaError_t cudaGetSymbolAddress(void** address, const T& symbol) {
  *address = jitops::ext::variable_at(jitops::ext::symbol_address(symbol), JITOPS_EXT_KEEP_ADDRESS).address;
  return cudaSuccess;
}
template <class T>
cudaError_t cudaGetSymbolSize(size_t* bytes, const T& symbol) {
  *bytes = jitops::ext::variable_at(jitops::ext::symbol_address(symbol), JITOPS_EXT_READ).bytes;
  return cudaSuccess;
}
// NOLINTEND(*-identifier-naming)
