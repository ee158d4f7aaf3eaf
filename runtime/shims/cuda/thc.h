// The parts of TH and THC that extensions written for ATen went on using. No call reads its THCState.
#pragma once

#include <cstdarg>
#include <cstdio>

#include "shims/cuda/cublas_handles.h"
#include "shims/cuda/torch_allocator.h"

namespace jitops::ext {

// `argument` is the number of the one at fault, or -1.
// NOLINTNEXTLINE(*-variadic-functions): TH's messages are printf's
[[noreturn, gnu::noinline]] inline void throw_formatted(int argument, const char* format, ...) {
  char text[2048];
  va_list values;
  va_start(values, format);
  std::vsnprintf(text, sizeof text, format, values);
  va_end(values);
  throw c10::Error(argument < 0 ? text : "invalid argument " + std::to_string(argument) + ": " + text);
}

}  // namespace jitops::ext

#define THError(...) ::jitops::ext::throw_formatted(-1, __VA_ARGS__)
#define THArgCheck(condition, argument, ...) \
  ((condition) ? void() : ::jitops::ext::throw_formatted(argument, __VA_ARGS__))
#define THAssertMsg(condition, ...) THArgCheck(condition, -1, __VA_ARGS__)
#define THAssert(condition) THAssertMsg(condition, "Assertion `%s' failed at %s:%d", #condition, __FILE__, __LINE__)
#define THCudaCheck(...) C10_CUDA_CHECK(__VA_ARGS__)
#define THCudaCheckWarn(...) C10_CUDA_CHECK_WARN(__VA_ARGS__)
#define THCublasCheck(...) TORCH_CUDABLAS_CHECK(__VA_ARGS__)
#define THMin(first, second) ((first) < (second) ? (first) : (second))
#define THMax(first, second) ((first) > (second) ? (first) : (second))

// NOLINTBEGIN(*-identifier-naming): the names are torch's
JITOPS_LAZY cudaStream_t THCState_getCurrentStream(THCState* /*state*/) { return at::cuda::getCurrentCUDAStream(); }
JITOPS_LAZY cudaStream_t THCState_getCurrentStreamOnDevice(THCState* /*state*/, int device) {
  return at::cuda::getCurrentCUDAStream(device);
}
JITOPS_LAZY cudaDeviceProp* THCState_getCurrentDeviceProperties(THCState* /*state*/) {
  return at::cuda::getCurrentDeviceProperties();
}
JITOPS_LAZY cudaDeviceProp* THCState_getDeviceProperties(THCState* /*state*/, int device) {
  return at::cuda::getDeviceProperties(device);
}
JITOPS_LAZY int THCState_getNumDevices(THCState* /*state*/) { return at::cuda::device_count(); }
JITOPS_LAZY cublasHandle_t THCState_getCurrentBlasHandle(THCState* /*state*/) {
  return at::cuda::getCurrentCUDABlasHandle();
}

// torch 0.4's forms return a status.
JITOPS_LAZY void* THCudaMalloc(THCState* /*state*/, size_t bytes) {
  return c10::cuda::CUDACachingAllocator::raw_alloc(bytes);
}
JITOPS_LAZY cudaError_t THCudaMalloc(THCState* thc, void** memory, size_t bytes) {
  *memory = THCudaMalloc(thc, bytes);
  return cudaSuccess;
}
JITOPS_LAZY cudaError_t THCudaFree(THCState* /*state*/, void* memory) {
  c10::cuda::CUDACachingAllocator::raw_delete(memory);
  return cudaSuccess;
}

inline cudaStream_t at::Context::getCurrentCUDAStream() const { return at::cuda::getCurrentCUDAStream(); }
inline cudaStream_t at::Context::getCurrentCUDAStreamOnDevice(int64_t device) const {
  return at::cuda::getCurrentCUDAStream(device);
}
inline cudaDeviceProp* at::Context::getCurrentDeviceProperties() const {
  return at::cuda::getCurrentDeviceProperties();
}
inline cudaDeviceProp* at::Context::getDeviceProperties(int device) const {
  return at::cuda::getDeviceProperties(device);
}
inline cublasHandle_t at::Context::getCurrentCUDABlasHandle() const { return at::cuda::getCurrentCUDABlasHandle(); }
// NOLINTEND(*-identifier-naming)
