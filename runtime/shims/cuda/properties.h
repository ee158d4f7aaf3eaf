// cudaDeviceProp, with the members of CUDA 10 to 13, and how it is filled in.
#pragma once

#include <atomic>
#include <cstdio>

#include "shims/cuda/device_attributes.h"
#include "shims/cuda/status.h"

// Each member and its attribute. The items of an array have consecutive attributes.
// clang-format off
#define JITOPS_DEVICE_PROPERTIES(ONE, SEVERAL) \
  ONE(size_t, sharedMemPerBlock, cudaDevAttrMaxSharedMemoryPerBlock) \
  ONE(size_t, sharedMemPerBlockOptin, cudaDevAttrMaxSharedMemoryPerBlockOptin) \
  ONE(size_t, sharedMemPerMultiprocessor, cudaDevAttrMaxSharedMemoryPerMultiprocessor) \
  ONE(size_t, reservedSharedMemPerBlock, cudaDevAttrReservedSharedMemoryPerBlock) \
  ONE(size_t, totalConstMem, cudaDevAttrTotalConstantMemory) \
  ONE(size_t, memPitch, cudaDevAttrMaxPitch) \
  ONE(size_t, textureAlignment, cudaDevAttrTextureAlignment) \
  ONE(size_t, texturePitchAlignment, cudaDevAttrTexturePitchAlignment) \
  ONE(size_t, surfaceAlignment, cudaDevAttrSurfaceAlignment) \
  ONE(int, major, cudaDevAttrComputeCapabilityMajor) \
  ONE(int, minor, cudaDevAttrComputeCapabilityMinor) \
  ONE(int, multiProcessorCount, cudaDevAttrMultiProcessorCount) \
  ONE(int, warpSize, cudaDevAttrWarpSize) \
  ONE(int, regsPerBlock, cudaDevAttrMaxRegistersPerBlock) \
  ONE(int, regsPerMultiprocessor, cudaDevAttrMaxRegistersPerMultiprocessor) \
  ONE(int, maxThreadsPerBlock, cudaDevAttrMaxThreadsPerBlock) \
  ONE(int, maxThreadsPerMultiProcessor, cudaDevAttrMaxThreadsPerMultiProcessor) \
  ONE(int, maxBlocksPerMultiProcessor, cudaDevAttrMaxBlocksPerMultiprocessor) \
  ONE(int, clockRate, cudaDevAttrClockRate) \
  ONE(int, memoryClockRate, cudaDevAttrMemoryClockRate) \
  ONE(int, memoryBusWidth, cudaDevAttrGlobalMemoryBusWidth) \
  ONE(int, l2CacheSize, cudaDevAttrL2CacheSize) \
  ONE(int, persistingL2CacheMaxSize, cudaDevAttrMaxPersistingL2CacheSize) \
  ONE(int, accessPolicyMaxWindowSize, cudaDevAttrMaxAccessPolicyWindowSize) \
  ONE(int, deviceOverlap, cudaDevAttrGpuOverlap) \
  ONE(int, kernelExecTimeoutEnabled, cudaDevAttrKernelExecTimeout) \
  ONE(int, integrated, cudaDevAttrIntegrated) \
  ONE(int, canMapHostMemory, cudaDevAttrCanMapHostMemory) \
  ONE(int, computeMode, cudaDevAttrComputeMode) \
  ONE(int, concurrentKernels, cudaDevAttrConcurrentKernels) \
  ONE(int, ECCEnabled, cudaDevAttrEccEnabled) \
  ONE(int, pciBusID, cudaDevAttrPciBusId) \
  ONE(int, pciDeviceID, cudaDevAttrPciDeviceId) \
  ONE(int, pciDomainID, cudaDevAttrPciDomainId) \
  ONE(int, tccDriver, cudaDevAttrTccDriver) \
  ONE(int, asyncEngineCount, cudaDevAttrAsyncEngineCount) \
  ONE(int, unifiedAddressing, cudaDevAttrUnifiedAddressing) \
  ONE(int, streamPrioritiesSupported, cudaDevAttrStreamPrioritiesSupported) \
  ONE(int, globalL1CacheSupported, cudaDevAttrGlobalL1CacheSupported) \
  ONE(int, localL1CacheSupported, cudaDevAttrLocalL1CacheSupported) \
  ONE(int, managedMemory, cudaDevAttrManagedMemory) \
  ONE(int, isMultiGpuBoard, cudaDevAttrIsMultiGpuBoard) \
  ONE(int, multiGpuBoardGroupID, cudaDevAttrMultiGpuBoardGroupID) \
  ONE(int, hostNativeAtomicSupported, cudaDevAttrHostNativeAtomicSupported) \
  ONE(int, singleToDoublePrecisionPerfRatio, cudaDevAttrSingleToDoublePrecisionPerfRatio) \
  ONE(int, pageableMemoryAccess, cudaDevAttrPageableMemoryAccess) \
  ONE(int, pageableMemoryAccessUsesHostPageTables, cudaDevAttrPageableMemoryAccessUsesHostPageTables) \
  ONE(int, concurrentManagedAccess, cudaDevAttrConcurrentManagedAccess) \
  ONE(int, directManagedMemAccessFromHost, cudaDevAttrDirectManagedMemAccessFromHost) \
  ONE(int, computePreemptionSupported, cudaDevAttrComputePreemptionSupported) \
  ONE(int, canUseHostPointerForRegisteredMem, cudaDevAttrCanUseHostPointerForRegisteredMem) \
  ONE(int, cooperativeLaunch, cudaDevAttrCooperativeLaunch) \
  ONE(int, clusterLaunch, cudaDevAttrClusterLaunch) \
  ONE(int, hostRegisterSupported, cudaDevAttrHostRegisterSupported) \
  ONE(int, hostRegisterReadOnlySupported, cudaDevAttrHostRegisterReadOnlySupported) \
  ONE(int, memoryPoolsSupported, cudaDevAttrMemoryPoolsSupported) \
  ONE(int, gpuDirectRDMASupported, cudaDevAttrGPUDirectRDMASupported) \
  ONE(int, ipcEventSupported, cudaDevAttrIpcEventSupport) \
  ONE(int, maxTexture1D, cudaDevAttrMaxTexture1DWidth) \
  ONE(int, maxTexture1DLinear, cudaDevAttrMaxTexture1DLinearWidth) \
  ONE(int, maxTexture1DMipmap, cudaDevAttrMaxTexture1DMipmappedWidth) \
  ONE(int, maxTextureCubemap, cudaDevAttrMaxTextureCubemapWidth) \
  ONE(int, maxSurface1D, cudaDevAttrMaxSurface1DWidth) \
  ONE(int, maxSurfaceCubemap, cudaDevAttrMaxSurfaceCubemapWidth) \
  SEVERAL(maxThreadsDim, 3, cudaDevAttrMaxBlockDimX) \
  SEVERAL(maxGridSize, 3, cudaDevAttrMaxGridDimX) \
  SEVERAL(maxTexture2D, 2, cudaDevAttrMaxTexture2DWidth) \
  SEVERAL(maxTexture2DMipmap, 2, cudaDevAttrMaxTexture2DMipmappedWidth) \
  SEVERAL(maxTexture2DLinear, 3, cudaDevAttrMaxTexture2DLinearWidth) \
  SEVERAL(maxTexture2DGather, 2, cudaDevAttrMaxTexture2DGatherWidth) \
  SEVERAL(maxTexture3D, 3, cudaDevAttrMaxTexture3DWidth) \
  SEVERAL(maxTexture3DAlt, 3, cudaDevAttrMaxTexture3DWidthAlt) \
  SEVERAL(maxTexture1DLayered, 2, cudaDevAttrMaxTexture1DLayeredWidth) \
  SEVERAL(maxTexture2DLayered, 3, cudaDevAttrMaxTexture2DLayeredWidth) \
  SEVERAL(maxTextureCubemapLayered, 2, cudaDevAttrMaxTextureCubemapLayeredWidth) \
  SEVERAL(maxSurface2D, 2, cudaDevAttrMaxSurface2DWidth) \
  SEVERAL(maxSurface3D, 3, cudaDevAttrMaxSurface3DWidth) \
  SEVERAL(maxSurface1DLayered, 2, cudaDevAttrMaxSurface1DLayeredWidth) \
  SEVERAL(maxSurface2DLayered, 3, cudaDevAttrMaxSurface2DLayeredWidth) \
  SEVERAL(maxSurfaceCubemapLayered, 2, cudaDevAttrMaxSurfaceCubemapLayeredWidth)
// clang-format on

// NOLINTBEGIN(*-identifier-naming, *-macro-parentheses): the names are CUDA's
struct cudaDeviceProp {
  char name[256];
  size_t totalGlobalMem;
#define JITOPS_ONE(Type, member, attribute) Type member;
#define JITOPS_SEVERAL(member, count, attribute) int member[count];
  JITOPS_DEVICE_PROPERTIES(JITOPS_ONE, JITOPS_SEVERAL)
#undef JITOPS_ONE
#undef JITOPS_SEVERAL
};
// NOLINTEND(*-identifier-naming, *-macro-parentheses)

namespace jitops::ext {

// Zero for an attribute that the driver is too old to know, which is how CUDA says that a feature is missing.
[[gnu::noinline]] inline int attribute_or_zero(int device, int attribute) {
  int value = 0;
  return gpu().device_attribute(device, attribute, &value) == cudaSuccess ? value : 0;
}

inline int read_properties(int device, cudaDeviceProp& properties) {
  const char* name = nullptr;
  if (const int status = gpu().device_attribute(device, cudaDevAttrWarpSize, &properties.warpSize)) return status;
  if (const int status = gpu().device_name(device, &name)) return status;
  std::snprintf(properties.name, sizeof properties.name, "%s", name);
#define JITOPS_ONE(Type, member, attribute) properties.member = attribute_or_zero(device, attribute);
#define JITOPS_SEVERAL(member, count, attribute) \
  for (int item = 0; item < (count); ++item) properties.member[item] = attribute_or_zero(device, (attribute) + item);
  JITOPS_DEVICE_PROPERTIES(JITOPS_ONE, JITOPS_SEVERAL)
#undef JITOPS_ONE
#undef JITOPS_SEVERAL
  return gpu().device_memory(device, &properties.totalGlobalMem);
}

// The result is valid for good. There is no lock, since the table may wait for the GIL.
[[gnu::noinline]] inline int find_properties(int device, cudaDeviceProp** found) {
  struct Known {
    int device;
    cudaDeviceProp properties;
    Known* next;
  };
  static std::atomic<Known*> first{nullptr};
  for (Known* known = first; known != nullptr; known = known->next) {
    if (known->device == device) {
      *found = &known->properties;
      return cudaSuccess;
    }
  }
  cudaDeviceProp properties{};
  if (const int status = read_properties(device, properties)) return status;
  auto* added = new Known{device, properties, first};
  while (!first.compare_exchange_weak(added->next, added)) {
  }
  *found = &added->properties;
  return cudaSuccess;
}

}  // namespace jitops::ext
