// The part of the CUDA driver API that jitops uses, declared here so that building needs no toolkit.
// tests/native/declarations.cpp compares it with cuda.h.
#pragma once

#include <cstddef>

// The driver's own tags, which make these handles the very types of cuda.h.
struct CUctx_st;
struct CUmod_st;
struct CUfunc_st;
struct CUstream_st;

namespace jitops::cuda {

using Result = int;
using Context = CUctx_st*;
using Module = CUmod_st*;
using Function = CUfunc_st*;
using Stream = CUstream_st*;
using DevicePointer = unsigned long long;

inline constexpr Result kSuccess = 0;
inline constexpr Result kInvalidValue = 1;
inline constexpr Result kOutOfMemory = 2;
inline constexpr Result kNotInitialized = 3;
inline constexpr Result kStubLibrary = 34;
inline constexpr Result kNoDevice = 100;
inline constexpr Result kInvalidImage = 200;
inline constexpr Result kNoBinaryForGpu = 209;
inline constexpr Result kInvalidPtx = 218;
inline constexpr Result kJitCompilerNotFound = 221;
inline constexpr Result kUnsupportedPtxVersion = 222;
inline constexpr Result kJitCompilationDisabled = 223;
inline constexpr Result kInvalidSource = 300;
inline constexpr Result kNotReady = 600;
inline constexpr Result kIllegalAddress = 700;
inline constexpr Result kLaunchTimeout = 702;
inline constexpr Result kAssert = 710;
inline constexpr Result kHardwareStackError = 714;
inline constexpr Result kLaunchFailed = 719;

inline constexpr int kMultiprocessorCount = 16;
inline constexpr int kL2CacheBytes = 38;
inline constexpr int kComputeCapabilityMajor = 75;
inline constexpr int kComputeCapabilityMinor = 76;
inline constexpr int kMaxSharedBytesPerBlock = 97;
inline constexpr int kHasMemoryPools = 115;

inline constexpr int kMaxThreadsPerBlock = 0;
inline constexpr int kStaticSharedBytes = 1;
inline constexpr int kLocalBytes = 3;
inline constexpr int kRegisters = 4;
inline constexpr int kMaxDynamicSharedBytes = 8;
inline constexpr int kSharedCarveOut = 9;

inline constexpr size_t kPerThreadStream = 2;

inline constexpr int kCaptureModeRelaxed = 2;
inline constexpr int kCaptureStatusNone = 0;

inline DevicePointer address_of(const void* memory) { return reinterpret_cast<DevicePointer>(memory); }
inline void* memory_at(DevicePointer address) { return reinterpret_cast<void*>(address); }  // NOLINT(*-no-int-to-ptr)

// Members carry the exact exported names: without its suffix, a name is an older function.
struct DriverApi {
  Result (*cuInit)(unsigned flags);
  Result (*cuDriverGetVersion)(int* version);
  Result (*cuGetErrorName)(Result error, const char** name);
  Result (*cuDeviceGetCount)(int* count);
  Result (*cuDeviceGet)(int* device, int ordinal);
  Result (*cuDeviceGetName)(char* name, int length, int device);
  Result (*cuDeviceGetAttribute)(int* value, int attribute, int device);
  Result (*cuDevicePrimaryCtxRetain)(Context* context, int device);
  Result (*cuCtxGetCurrent)(Context* context);
  Result (*cuCtxGetDevice)(int* device);
  Result (*cuCtxPushCurrent_v2)(Context context);
  Result (*cuCtxPopCurrent_v2)(Context* context);
  Result (*cuModuleLoadData)(Module* module, const void* image);
  Result (*cuModuleGetFunction)(Function* function, Module module, const char* name);
  Result (*cuModuleGetGlobal_v2)(DevicePointer* memory, size_t* bytes, Module module, const char* name);
  Result (*cuFuncGetAttribute)(int* value, int attribute, Function function);
  Result (*cuFuncSetAttribute)(Function function, int attribute, int value);
  Result (*cuLaunchKernel)(Function function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                           unsigned block_y, unsigned block_z, unsigned shared_bytes, Stream stream, void** arguments,
                           void** extra);
  Result (*cuMemAllocAsync)(DevicePointer* memory, size_t bytes, Stream stream);
  Result (*cuMemFreeAsync)(DevicePointer memory, Stream stream);
  Result (*cuMemAlloc_v2)(DevicePointer* memory, size_t bytes);
  Result (*cuMemFree_v2)(DevicePointer memory);
  Result (*cuMemsetD8Async)(DevicePointer memory, unsigned char value, size_t bytes, Stream stream);
  Result (*cuMemcpyDtoHAsync_v2)(void* destination, DevicePointer source, size_t bytes, Stream stream);
  Result (*cuMemcpyAsync)(DevicePointer destination, DevicePointer source, size_t bytes, Stream stream);
  Result (*cuStreamSynchronize)(Stream stream);
  Result (*cuStreamIsCapturing)(Stream stream, int* status);
  Result (*cuThreadExchangeStreamCaptureMode)(int* mode);

  // Calls visit(member, name) for every function.
  template <class Visit>
  void for_each(const Visit& visit) {
    visit(cuInit, "cuInit");
    visit(cuDriverGetVersion, "cuDriverGetVersion");
    visit(cuGetErrorName, "cuGetErrorName");
    visit(cuDeviceGetCount, "cuDeviceGetCount");
    visit(cuDeviceGet, "cuDeviceGet");
    visit(cuDeviceGetName, "cuDeviceGetName");
    visit(cuDeviceGetAttribute, "cuDeviceGetAttribute");
    visit(cuDevicePrimaryCtxRetain, "cuDevicePrimaryCtxRetain");
    visit(cuCtxGetCurrent, "cuCtxGetCurrent");
    visit(cuCtxGetDevice, "cuCtxGetDevice");
    visit(cuCtxPushCurrent_v2, "cuCtxPushCurrent_v2");
    visit(cuCtxPopCurrent_v2, "cuCtxPopCurrent_v2");
    visit(cuModuleLoadData, "cuModuleLoadData");
    visit(cuModuleGetFunction, "cuModuleGetFunction");
    visit(cuModuleGetGlobal_v2, "cuModuleGetGlobal_v2");
    visit(cuFuncGetAttribute, "cuFuncGetAttribute");
    visit(cuFuncSetAttribute, "cuFuncSetAttribute");
    visit(cuLaunchKernel, "cuLaunchKernel");
    visit(cuMemAllocAsync, "cuMemAllocAsync");
    visit(cuMemFreeAsync, "cuMemFreeAsync");
    visit(cuMemAlloc_v2, "cuMemAlloc_v2");
    visit(cuMemFree_v2, "cuMemFree_v2");
    visit(cuMemsetD8Async, "cuMemsetD8Async");
    visit(cuMemcpyDtoHAsync_v2, "cuMemcpyDtoHAsync_v2");
    visit(cuMemcpyAsync, "cuMemcpyAsync");
    visit(cuStreamSynchronize, "cuStreamSynchronize");
    visit(cuStreamIsCapturing, "cuStreamIsCapturing");
    visit(cuThreadExchangeStreamCaptureMode, "cuThreadExchangeStreamCaptureMode");
  }
};

}  // namespace jitops::cuda
