// Compiles only if the runtime's own declarations agree with NVIDIA's headers.
#include <cuda.h>
#include <nvrtc.h>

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
SAME(DriverApi, cuCtxPushCurrent_v2);
SAME(DriverApi, cuCtxPopCurrent_v2);
SAME(DriverApi, cuModuleLoadData);
SAME(DriverApi, cuModuleGetFunction);
SAME(DriverApi, cuFuncGetAttribute);
SAME(DriverApi, cuFuncSetAttribute);
SAME(DriverApi, cuLaunchKernel);
SAME(DriverApi, cuMemAllocAsync);
SAME(DriverApi, cuMemFreeAsync);
SAME(DriverApi, cuMemsetD8Async);
SAME(DriverApi, cuMemcpyDtoHAsync_v2);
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
static_assert(sizeof(jitops::cuda::DriverApi) == 23 * sizeof(void*));
static_assert(sizeof(jitops::cuda::NvrtcApi) == 15 * sizeof(void*));

using namespace jitops::cuda;
static_assert(kSuccess == CUDA_SUCCESS);
static_assert(kOutOfMemory == CUDA_ERROR_OUT_OF_MEMORY);
static_assert(kNotInitialized == CUDA_ERROR_NOT_INITIALIZED);
static_assert(kStubLibrary == CUDA_ERROR_STUB_LIBRARY);
static_assert(kNoDevice == CUDA_ERROR_NO_DEVICE);
static_assert(kInvalidImage == CUDA_ERROR_INVALID_IMAGE);
static_assert(kNoBinaryForGpu == CUDA_ERROR_NO_BINARY_FOR_GPU);
static_assert(kInvalidPtx == CUDA_ERROR_INVALID_PTX);
static_assert(kUnsupportedPtxVersion == CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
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
static_assert(kStaticSharedBytes == CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
static_assert(kMaxDynamicSharedBytes == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
static_assert(kCaptureModeRelaxed == CU_STREAM_CAPTURE_MODE_RELAXED);
static_assert(kCaptureStatusNone == CU_STREAM_CAPTURE_STATUS_NONE);

}  // namespace
