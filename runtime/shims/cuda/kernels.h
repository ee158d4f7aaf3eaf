// The CUDA runtime's calls that take a kernel as a value, whether a function pointer or a `void*`.
#pragma once

#include <utility>

#include "shims/cuda/constants.h"
#include "shims/cuda/launch.h"
#include "shims/cuda/properties.h"

// NOLINTBEGIN(*-identifier-naming): the names are CUDA's
struct cudaFuncAttributes {
  size_t sharedSizeBytes;
  size_t constSizeBytes;
  size_t localSizeBytes;
  int maxThreadsPerBlock;
  int numRegs;
  int ptxVersion;
  int binaryVersion;
  int cacheModeCA;
  int maxDynamicSharedSizeBytes;
  int preferredShmemCarveout;
};

struct cudaLaunchAttribute;

struct cudaLaunchConfig_t {
  dim3 gridDim;
  dim3 blockDim;
  size_t dynamicSmemBytes;
  cudaStream_t stream;
  cudaLaunchAttribute* attrs;
  unsigned numAttrs;
};
// NOLINTEND(*-identifier-naming)

namespace jitops::ext {

template <class T>
jitops_ext_kernel* kernel_of(T* function) {
  return kernel_at(reinterpret_cast<const void*>(function));
}

[[gnu::noinline]] inline int read_attributes(jitops_ext_kernel* kernel, cudaFuncAttributes& attributes) {
  int values[10] = {};  // by the driver's numbers
  for (int attribute = 0; attribute < 10; ++attribute) {
    if (const int status = gpu().kernel_attribute(kernel, attribute, &values[attribute])) return status;
  }
  const auto bytes = [&](int attribute) { return static_cast<size_t>(values[attribute]); };
  attributes = {bytes(1),  bytes(2),  bytes(3),  values[0], values[4],
                values[5], values[6], values[7], values[8], values[9]};
  return cudaSuccess;
}

// The largest of the block sizes that keep the most threads resident.
template <class SharedBytes>
int find_best_block(jitops_ext_kernel* kernel, SharedBytes shared_bytes, int limit, int* blocks, int* threads) {
  int device = 0;
  int largest = 0;
  cudaDeviceProp* properties = nullptr;
  if (const int status = gpu().current_device(&device)) return status;
  if (const int status = find_properties(device, &properties)) return status;
  if (const int status = gpu().kernel_attribute(kernel, 0, &largest)) return status;
  if (limit > 0 && limit < largest) largest = limit;
  const int warp = properties->warpSize;
  int most_resident = 0;
  *blocks = *threads = 0;
  for (int size = largest; size > 0 && most_resident < properties->maxThreadsPerMultiProcessor;
       size = (size - 1) / warp * warp) {
    int resident = 0;
    if (const int status = gpu().resident_blocks(kernel, size, shared_bytes(size), &resident)) return status;
    if (resident * size <= most_resident) continue;
    most_resident = resident * size;
    *blocks = resident * properties->multiProcessorCount;
    *threads = size;
  }
  return cudaSuccess;
}

}  // namespace jitops::ext

// NOLINTBEGIN(*-identifier-naming): the names are CUDA's
template <class T>
cudaError_t cudaLaunchKernel(T* kernel, dim3 blocks, dim3 threads, void** arguments, size_t shared_bytes = 0,
                             cudaStream_t stream = nullptr) {
  jitops::ext::launch(jitops::ext::kernel_of(kernel), blocks, threads, shared_bytes, stream, arguments);
  return cudaSuccess;
}

inline cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* kernel, void** arguments) {
  if (config->numAttrs != 0) throw c10::NotImplementedError("jitops lacks the attributes of cudaLaunchKernelEx");
  return cudaLaunchKernel(kernel, config->gridDim, config->blockDim, arguments, config->dynamicSmemBytes,
                          config->stream);
}

template <class... Parameters, class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Parameters...),
                               Arguments&&... arguments) {
  return [&](Parameters... converted) {
    void* pointers[] = {const_cast<void*>(static_cast<const void*>(__builtin_addressof(converted)))..., nullptr};
    return cudaLaunchKernelExC(config, reinterpret_cast<const void*>(kernel), pointers);
  }(std::forward<Arguments>(arguments)...);
}

template <class T>
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, T* kernel) {
  return jitops::ext::report(jitops::ext::read_attributes(jitops::ext::kernel_of(kernel), *attributes));
}

template <class T>
cudaError_t cudaFuncSetAttribute(T* kernel, cudaFuncAttribute attribute, int value) {
  return jitops::ext::report(jitops::ext::gpu().set_kernel_attribute(jitops::ext::kernel_of(kernel), attribute, value));
}

// Since Volta the cache and shared memory are one store, and this sets the share of each.
template <class T>
cudaError_t cudaFuncSetCacheConfig(T* kernel, cudaFuncCache preference) {
  constexpr int kPercentShared[] = {cudaSharedmemCarveoutDefault, cudaSharedmemCarveoutMaxShared,
                                    cudaSharedmemCarveoutMaxL1, 50};
  return cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout, kPercentShared[preference & 3]);
}

// Banks have had a fixed width since Maxwell, and CUDA ignores requests for another.
template <class T>
cudaError_t cudaFuncSetSharedMemConfig(T* /*kernel*/, cudaSharedMemConfig /*width*/) {
  return cudaSuccess;
}

// The flags of these calls matter only on Maxwell.
template <class T>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, T* kernel, int threads,
                                                                   size_t shared_bytes, unsigned /*flags*/) {
  namespace ext = jitops::ext;
  return ext::report(ext::gpu().resident_blocks(ext::kernel_of(kernel), threads, shared_bytes, blocks));
}
template <class T>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, T* kernel, int threads, size_t shared_bytes) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, kernel, threads, shared_bytes, 0);
}

template <class SharedBytes, class T>
cudaError_t cudaOccupancyMaxPotentialBlockSizeVariableSMemWithFlags(int* blocks, int* threads, T* kernel,
                                                                    SharedBytes shared_bytes, int limit = 0,
                                                                    unsigned /*flags*/ = 0) {
  namespace ext = jitops::ext;
  return ext::report(ext::find_best_block(ext::kernel_of(kernel), shared_bytes, limit, blocks, threads));
}
template <class SharedBytes, class T>
cudaError_t cudaOccupancyMaxPotentialBlockSizeVariableSMem(int* blocks, int* threads, T* kernel,
                                                           SharedBytes shared_bytes, int limit = 0) {
  return cudaOccupancyMaxPotentialBlockSizeVariableSMemWithFlags(blocks, threads, kernel, shared_bytes, limit);
}
template <class T>
cudaError_t cudaOccupancyMaxPotentialBlockSizeWithFlags(int* blocks, int* threads, T* kernel, size_t shared_bytes = 0,
                                                        int limit = 0, unsigned /*flags*/ = 0) {
  return cudaOccupancyMaxPotentialBlockSizeVariableSMem(
      blocks, threads, kernel, [=](int) { return shared_bytes; }, limit);
}
template <class T>
cudaError_t cudaOccupancyMaxPotentialBlockSize(int* blocks, int* threads, T* kernel, size_t shared_bytes = 0,
                                               int limit = 0) {
  return cudaOccupancyMaxPotentialBlockSizeWithFlags(blocks, threads, kernel, shared_bytes, limit);
}
// NOLINTEND(*-identifier-naming)
