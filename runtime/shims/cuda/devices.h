// The CUDA runtime's calls about devices.
#pragma once

#include "shims/cuda/constants.h"
#include "shims/cuda/properties.h"
#include "shims/macros.h"

namespace jitops::ext {
inline std::atomic<cudaFuncCache> cache_preference{cudaFuncCachePreferNone};
}

// NOLINTBEGIN(*-identifier-naming): the names are CUDA's
using CUresult = cudaError_enum;
using CUdevice = int;
using CUdeviceptr = unsigned long long;
using CUstream = cudaStream_t;
using CUevent = cudaEvent_t;

inline cudaError_t cudaGetDeviceCount(int* count) {
  *count = 0;
  const int status = jitops::ext::gpu().device_count(count);
  return jitops::ext::report(status == cudaSuccess && *count == 0 ? cudaErrorNoDevice : status);
}
inline cudaError_t cudaGetDevice(int* device) { return jitops::ext::report(jitops::ext::gpu().current_device(device)); }
inline cudaError_t cudaSetDevice(int device) { return jitops::ext::report(jitops::ext::gpu().set_device(device)); }

inline cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return jitops::ext::report(jitops::ext::gpu().device_attribute(device, attribute, value));
}

inline cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  cudaDeviceProp* found = nullptr;
  const int status = jitops::ext::find_properties(device, &found);
  if (status == cudaSuccess) *properties = *found;
  return jitops::ext::report(status);
}

inline cudaError_t cudaDriverGetVersion(int* version) {
  return jitops::ext::report(jitops::ext::gpu().driver_version(version));
}
inline cudaError_t cudaRuntimeGetVersion(int* version) {
  *version = CUDART_VERSION;
  return cudaSuccess;
}

inline cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
  return jitops::ext::report(jitops::ext::gpu().limit(limit, value));
}
inline cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  return jitops::ext::report(jitops::ext::gpu().set_limit(limit, value));
}

inline cudaError_t cudaDeviceSynchronize() { return jitops::ext::perform(jitops::ext::gpu().synchronize()); }
inline cudaError_t cudaThreadSynchronize() { return cudaDeviceSynchronize(); }

// A reset would take all of torch's tensors with it. Programs mostly ask for one just before they exit.
inline cudaError_t cudaDeviceReset() { return jitops::ext::report(cudaErrorNotSupported); }
inline cudaError_t cudaThreadExit() { return cudaDeviceReset(); }

// torch has made the context already, with host memory mapped.
inline cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return jitops::ext::report((flags & ~cudaDeviceMapHost) == 0 ? cudaSuccess : cudaErrorSetOnActiveProcess);
}

// CUDA is free to overrule this preference, and here it always does.
inline cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache preference) {
  jitops::ext::cache_preference = preference;
  return cudaSuccess;
}
inline cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* preference) {
  *preference = jitops::ext::cache_preference;
  return cudaSuccess;
}

// Banks have had a fixed width since Maxwell, and CUDA ignores requests for another.
inline cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig /*width*/) { return cudaSuccess; }
inline cudaError_t cudaDeviceGetSharedMemConfig(cudaSharedMemConfig* width) {
  *width = cudaSharedMemBankSizeFourByte;
  return cudaSuccess;
}

// Copies between devices work without peer access, which cannot be turned on from here.
inline cudaError_t cudaDeviceCanAccessPeer(int* can, int /*device*/, int /*peer*/) {
  *can = 0;
  return cudaSuccess;
}
inline cudaError_t cudaDeviceEnablePeerAccess(int /*peer*/, unsigned /*flags*/) {
  return jitops::ext::report(cudaErrorPeerAccessUnsupported);
}
inline cudaError_t cudaDeviceDisablePeerAccess(int /*peer*/) {
  return jitops::ext::report(cudaErrorPeerAccessNotEnabled);
}
// NOLINTEND(*-identifier-naming)
