// The CUDA runtime's calls about errors, and torch's macros that check them.
#pragma once

#include <string>
#include <utility>

#include "shims/cuda/status.h"

// NOLINTBEGIN(*-identifier-naming): the names are CUDA's and torch's
inline cudaError_t cudaPeekAtLastError() { return jitops::ext::last_cuda_error; }
inline cudaError_t cudaGetLastError() { return std::exchange(jitops::ext::last_cuda_error, cudaSuccess); }

[[gnu::noinline]] inline const char* cudaGetErrorName(cudaError_t error) {
  // One string, where a table of pointers would need relocating in every file.
#define JITOPS_ERROR_NAME(name, number) #name "\0"
#define JITOPS_ERROR_NUMBER(name, number) number,
  static constexpr int16_t kNumbers[] = {JITOPS_CUDA_ERRORS(JITOPS_ERROR_NUMBER)};
  const char* name = JITOPS_CUDA_ERRORS(JITOPS_ERROR_NAME);
#undef JITOPS_ERROR_NAME
#undef JITOPS_ERROR_NUMBER
  for (const int number : kNumbers) {
    if (number == error) return name;
    name += std::char_traits<char>::length(name) + 1;
  }
  return "unrecognized error code";
}

// The rarer errors are described by their names.
[[gnu::noinline]] inline const char* cudaGetErrorString(cudaError_t error) {
  switch (error) {
    case cudaSuccess: return "no error";
    case cudaErrorInvalidValue: return "invalid argument";
    case cudaErrorMemoryAllocation: return "out of memory";
    case cudaErrorInvalidConfiguration: return "invalid configuration argument";
    case cudaErrorNoDevice: return "no CUDA device was found";
    case cudaErrorInvalidDevice: return "invalid device ordinal";
    case cudaErrorInvalidResourceHandle: return "invalid resource handle";
    case cudaErrorNotReady: return "device not ready";
    case cudaErrorIllegalAddress: return "illegal memory access";
    case cudaErrorLaunchOutOfResources: return "the launch needs more resources than the device has";
    case cudaErrorAssert: return "device-side assert triggered";
    case cudaErrorNotSupported: return "operation not supported";
    default: return cudaGetErrorName(error);
  }
}

namespace c10 {
struct CUDAError : Error {
  using Error::Error;
};
}  // namespace c10
// NOLINTEND(*-identifier-naming)

namespace jitops::ext {

[[noreturn, gnu::noinline]] inline void throw_checked_error(cudaError_t error) {
  last_cuda_error = cudaSuccess;
  throw c10::CUDAError(std::string("CUDA error: ") + cudaGetErrorString(error));
}

inline void check_cuda(int status) {
  if (status != cudaSuccess) throw_checked_error(static_cast<cudaError_t>(status));
}

}  // namespace jitops::ext

#define C10_CUDA_CHECK(...) ::jitops::ext::check_cuda(__VA_ARGS__)
#define AT_CUDA_CHECK(...) C10_CUDA_CHECK(__VA_ARGS__)
#define C10_CUDA_KERNEL_LAUNCH_CHECK() C10_CUDA_CHECK(cudaGetLastError())
#define C10_CUDA_ERROR_HANDLED(...) __VA_ARGS__
#define C10_CUDA_CLEAR_ERROR() static_cast<void>(cudaGetLastError())
#define C10_CUDA_IGNORE_ERROR(...)                            \
  do {                                                        \
    if ((__VA_ARGS__) != cudaSuccess) C10_CUDA_CLEAR_ERROR(); \
  } while (false)
#define C10_CUDA_CHECK_WARN(...)                                      \
  do {                                                                \
    if (const cudaError_t jitops_error = (__VA_ARGS__)) {             \
      C10_CUDA_CLEAR_ERROR();                                         \
      TORCH_WARN("CUDA warning: ", cudaGetErrorString(jitops_error)); \
    }                                                                 \
  } while (false)
