// Compiles only if the runtime's own declarations agree with NVIDIA's headers.
#include <cuda.h>
#include <nvrtc.h>

#include <string_view>
#include <type_traits>

#include "cuda/driver_api.hpp"
#include "cuda/nvrtc_api.hpp"

namespace {

// The runtime writes int where the headers have an enumeration of that size.
template <class T>
struct Plain {
  using Type = std::conditional_t<std::is_enum_v<T>, int, T>;
};
template <class T>
  requires std::is_enum_v<T> && (sizeof(T) == sizeof(int))
struct Plain<T*> {
  using Type = int*;
};
template <class Result, class... Arguments>
struct Plain<Result (*)(Arguments...)> {
  using Type = typename Plain<Result>::Type (*)(typename Plain<Arguments>::Type...);
};

// If a header has turned a name into a macro for a newer function, the member is not found.
#define SAME(Api, name) static_assert(std::is_same_v<decltype(jitops::cuda::Api::name), Plain<decltype(&::name)>::Type>)

SAME(DriverApi, cuInit);
SAME(DriverApi, cuDriverGetVersion);
SAME(DriverApi, cuGetErrorName);
SAME(DriverApi, cuDeviceGetCount);
SAME(DriverApi, cuDeviceGet);
SAME(DriverApi, cuDeviceGetName);
SAME(DriverApi, cuDeviceGetAttribute);
SAME(DriverApi, cuDevicePrimaryCtxRetain);
SAME(DriverApi, cuCtxGetCurrent);
SAME(DriverApi, cuCtxGetDevice);
SAME(DriverApi, cuCtxPushCurrent_v2);
SAME(DriverApi, cuCtxPopCurrent_v2);
SAME(DriverApi, cuModuleLoadData);
SAME(DriverApi, cuModuleGetFunction);
SAME(DriverApi, cuModuleGetGlobal_v2);
SAME(DriverApi, cuFuncGetAttribute);
SAME(DriverApi, cuFuncSetAttribute);
SAME(DriverApi, cuLaunchKernel);
SAME(DriverApi, cuMemAllocAsync);
SAME(DriverApi, cuMemFreeAsync);
SAME(DriverApi, cuMemAlloc_v2);
SAME(DriverApi, cuMemFree_v2);
SAME(DriverApi, cuMemsetD8Async);
SAME(DriverApi, cuMemcpyDtoHAsync_v2);
SAME(DriverApi, cuMemcpyAsync);
SAME(DriverApi, cuStreamSynchronize);
SAME(DriverApi, cuStreamIsCapturing);
SAME(DriverApi, cuThreadExchangeStreamCaptureMode);

SAME(NvrtcApi, nvrtcVersion);
SAME(NvrtcApi, nvrtcGetErrorString);
SAME(NvrtcApi, nvrtcGetNumSupportedArchs);
SAME(NvrtcApi, nvrtcGetSupportedArchs);
SAME(NvrtcApi, nvrtcCreateProgram);
SAME(NvrtcApi, nvrtcDestroyProgram);
SAME(NvrtcApi, nvrtcAddNameExpression);
SAME(NvrtcApi, nvrtcGetLoweredName);
SAME(NvrtcApi, nvrtcCompileProgram);
SAME(NvrtcApi, nvrtcGetProgramLogSize);
SAME(NvrtcApi, nvrtcGetProgramLog);
SAME(NvrtcApi, nvrtcGetPTXSize);
SAME(NvrtcApi, nvrtcGetPTX);
SAME(NvrtcApi, nvrtcGetCUBINSize);
SAME(NvrtcApi, nvrtcGetCUBIN);

// No function was left out above.
static_assert(sizeof(jitops::cuda::DriverApi) == 28 * sizeof(void*));
static_assert(sizeof(jitops::cuda::NvrtcApi) == 15 * sizeof(void*));

using namespace jitops::cuda;
static_assert(kSuccess == CUDA_SUCCESS);
static_assert(kInvalidValue == CUDA_ERROR_INVALID_VALUE);
static_assert(kNotReady == CUDA_ERROR_NOT_READY);
static_assert(kOutOfMemory == CUDA_ERROR_OUT_OF_MEMORY);
static_assert(kNotInitialized == CUDA_ERROR_NOT_INITIALIZED);
static_assert(kStubLibrary == CUDA_ERROR_STUB_LIBRARY);
static_assert(kNoDevice == CUDA_ERROR_NO_DEVICE);
static_assert(kInvalidImage == CUDA_ERROR_INVALID_IMAGE);
static_assert(kNoBinaryForGpu == CUDA_ERROR_NO_BINARY_FOR_GPU);
static_assert(kInvalidPtx == CUDA_ERROR_INVALID_PTX);
static_assert(kUnsupportedPtxVersion == CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
static_assert(kJitCompilerNotFound == CUDA_ERROR_JIT_COMPILER_NOT_FOUND);
static_assert(kJitCompilationDisabled == CUDA_ERROR_JIT_COMPILATION_DISABLED);
static_assert(kInvalidSource == CUDA_ERROR_INVALID_SOURCE);
static_assert(kHasMemoryPools == CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED);
static_assert(kIllegalAddress == CUDA_ERROR_ILLEGAL_ADDRESS);
static_assert(kLaunchTimeout == CUDA_ERROR_LAUNCH_TIMEOUT);
static_assert(kAssert == CUDA_ERROR_ASSERT);
static_assert(kHardwareStackError == CUDA_ERROR_HARDWARE_STACK_ERROR);
static_assert(kLaunchFailed == CUDA_ERROR_LAUNCH_FAILED);
static_assert(kMultiprocessorCount == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
static_assert(kL2CacheBytes == CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
static_assert(kComputeCapabilityMajor == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
static_assert(kComputeCapabilityMinor == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
static_assert(kMaxSharedBytesPerBlock == CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
static_assert(kMaxThreadsPerBlock == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
static_assert(kLocalBytes == CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
static_assert(kRegisters == CU_FUNC_ATTRIBUTE_NUM_REGS);
static_assert(kSharedCarveOut == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT);
static_assert(kStaticSharedBytes == CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
static_assert(kMaxDynamicSharedBytes == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
static_assert(kCaptureModeRelaxed == CU_STREAM_CAPTURE_MODE_RELAXED);
static_assert(kCaptureStatusNone == CU_STREAM_CAPTURE_STATUS_NONE);

// An address may be a pointer or an integer, and a handle a void*. What a pointer leads to must have the right size.
template <class Ours, class Theirs>
consteval bool is_passed_as() {
  using Target = std::remove_pointer_t<Theirs>;
  if constexpr (std::is_pointer_v<Theirs> && std::is_scalar_v<Target>) {
    return std::is_pointer_v<Ours> && is_passed_as<std::remove_pointer_t<Ours>, Target>();
  } else if constexpr (std::is_void_v<Ours>) {
    return false;
  } else {
    // NOLINTNEXTLINE(bugprone-sizeof-expression)
    return sizeof(Ours) == sizeof(Theirs) && std::is_floating_point_v<Ours> == std::is_floating_point_v<Theirs>;
  }
}

template <class... Ours, class... Theirs>
consteval bool takes(CUresult (* /*function*/)(Theirs...)) {
  if constexpr (sizeof...(Ours) == sizeof...(Theirs)) return (is_passed_as<Ours, Theirs>() && ...);
  return false;
}

// driver_calls.cpp asks this of every call that it makes. A name that is not here fails.
template <class... Arguments>
consteval bool driver_takes(std::string_view name) {
#define KNOWN(function) \
  if (name == #function) return takes<Arguments...>(static_cast<decltype(&::function)>(nullptr))
  KNOWN(cuCtxGetLimit);
  KNOWN(cuCtxGetStreamPriorityRange);
  KNOWN(cuCtxSetLimit);
  KNOWN(cuCtxSynchronize);
  KNOWN(cuDeviceGet);
  KNOWN(cuDeviceGetAttribute);
  KNOWN(cuDeviceTotalMem_v2);
  KNOWN(cuDriverGetVersion);
  KNOWN(cuEventCreate);
  KNOWN(cuEventDestroy_v2);
  KNOWN(cuEventElapsedTime);
  KNOWN(cuEventQuery);
  KNOWN(cuEventRecordWithFlags);
  KNOWN(cuEventSynchronize);
  KNOWN(cuLaunchHostFunc);
  KNOWN(cuMemAllocAsync);
  KNOWN(cuMemAllocManaged);
  KNOWN(cuMemAlloc_v2);
  KNOWN(cuMemFreeAsync);
  KNOWN(cuMemFreeHost);
  KNOWN(cuMemFree_v2);
  KNOWN(cuMemGetInfo_v2);
  KNOWN(cuMemHostAlloc);
  KNOWN(cuMemHostRegister_v2);
  KNOWN(cuMemHostUnregister);
  KNOWN(cuMemcpy2DAsync_v2);
  KNOWN(cuMemcpyAsync);
  KNOWN(cuMemsetD2D8Async);
  KNOWN(cuMemsetD8Async);
  KNOWN(cuPointerGetAttributes);
  KNOWN(cuStreamCreateWithPriority);
  KNOWN(cuStreamDestroy_v2);
  KNOWN(cuStreamGetFlags);
  KNOWN(cuStreamGetPriority);
  KNOWN(cuStreamIsCapturing);
  KNOWN(cuStreamQuery);
  KNOWN(cuStreamSynchronize);
  KNOWN(cuStreamWaitEvent);
  return false;
}

}  // namespace

#define JITOPS_HAS_CUDA_H
#include "extension/driver_calls.cpp"  // NOLINT(bugprone-suspicious-include)

namespace jitops::extension {

static_assert(sizeof(Copy) == sizeof(CUDA_MEMCPY2D));
static_assert(offsetof(Rows, memory_type) == offsetof(CUDA_MEMCPY2D, srcMemoryType));
static_assert(offsetof(Rows, address) == offsetof(CUDA_MEMCPY2D, srcDevice));
static_assert(offsetof(Rows, pitch) == offsetof(CUDA_MEMCPY2D, srcPitch));
static_assert(offsetof(Copy, to) == offsetof(CUDA_MEMCPY2D, dstXInBytes));
static_assert(offsetof(Copy, bytes) == offsetof(CUDA_MEMCPY2D, WidthInBytes));
static_assert(offsetof(Copy, rows) == offsetof(CUDA_MEMCPY2D, Height));
static_assert(Rows{}.memory_type == CU_MEMORYTYPE_UNIFIED);
static_assert(kPointerAttributes[0] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE);
static_assert(kPointerAttributes[1] == CU_POINTER_ATTRIBUTE_IS_MANAGED);
static_assert(kPointerAttributes[2] == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL);

}  // namespace jitops::extension
