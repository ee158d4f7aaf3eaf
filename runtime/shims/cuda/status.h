// CUDA's handles, and what becomes of the status that the table returns.
#pragma once

#include "shims/core/error.h"
#include "shims/cuda/error_codes.h"

// NOLINTBEGIN(*-identifier-naming): the names are CUDA's
struct CUstream_st;
struct CUevent_st;
using cudaStream_t = CUstream_st*;
using cudaEvent_t = CUevent_st*;

#define cudaStreamLegacy (reinterpret_cast<cudaStream_t>(1))
#define cudaStreamPerThread (reinterpret_cast<cudaStream_t>(2))
// NOLINTEND(*-identifier-naming)

namespace jitops::ext {

inline const jitops_ext_gpu& gpu() { return *table().gpu; }

inline thread_local cudaError_t last_cuda_error = cudaSuccess;

[[noreturn]] void throw_cuda_error(int status);

// For calls that do the work. Many programs never look at their status, and some answer it by exiting.
inline void require(int status) {
  if (status != cudaSuccess) throw_cuda_error(status);
}

inline cudaError_t perform(int status) {
  require(status);
  return cudaSuccess;
}

// For calls that programs make to find out what is possible. cudaGetLastError hears of the failure too.
inline cudaError_t report(int status) {
  const auto error = static_cast<cudaError_t>(status);
  if (error != cudaSuccess && error != cudaErrorNotReady) last_cuda_error = error;
  return error;
}

// torch's default stream. It needs a handle other than 0, or it would turn into another under a stream guard.
inline cudaStream_t torch_default_stream() { return reinterpret_cast<cudaStream_t>(3); }

// The stream as the table takes it. Each of CUDA's three default streams stands for torch's current one.
inline void* table_stream(cudaStream_t stream) {
  if (stream == torch_default_stream()) return cudaStreamLegacy;
  return stream == cudaStreamLegacy || stream == cudaStreamPerThread ? nullptr : stream;
}

}  // namespace jitops::ext
