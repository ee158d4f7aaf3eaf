// The CUDA runtime's devices, memory, streams and events, and torch's streams and allocator.
#include <ATen/cuda/CUDAContext.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAGuard.h>
#include <cuda_runtime.h>
#include <nvToolsExt.h>

#include <atomic>

#include "frozen.h"

#define OK(call) TORCH_CHECK((call) == cudaSuccess, #call)

using Facts = std::map<std::string, int64_t>;

static std::pair<std::string, Facts> describe() {
  int driver = 0, count = 0, device = -1, warp = 0;
  size_t free = 0, total = 0, stack = 0, raised = 0;
  cudaDeviceProp properties;
  OK(cudaDriverGetVersion(&driver));
  OK(cudaGetDeviceCount(&count));
  OK(cudaGetDevice(&device));
  OK(cudaSetDevice(device));
  OK(cudaGetDeviceProperties(&properties, device));
  OK(cudaDeviceGetAttribute(&warp, cudaDevAttrWarpSize, device));
  OK(cudaMemGetInfo(&free, &total));
  OK(cudaDeviceGetLimit(&stack, cudaLimitStackSize));
  OK(cudaDeviceSetLimit(cudaLimitStackSize, stack + 1024));
  OK(cudaDeviceGetLimit(&raised, cudaLimitStackSize));
  OK(cudaDeviceSetLimit(cudaLimitStackSize, stack));
  return {properties.name,
          {{"driver", driver},
           {"count", count},
           {"device", device},
           {"major", properties.major},
           {"minor", properties.minor},
           {"warp", warp},
           {"free", free},
           {"total", total},
           {"more stack", raised - stack}}};
}

// Adds one to each byte, by way of every kind of memory.
static void round_trip(const at::Tensor& values) {
  alignas(4096) static uint8_t page[4096];
  const size_t bytes = values.numel();
  uint8_t *pinned, *plain, *managed, *ordered;
  TORCH_CHECK(bytes <= sizeof page);
  OK(cudaMallocHost(&pinned, bytes));
  OK(cudaMalloc(&plain, bytes));
  OK(cudaMallocManaged(&managed, bytes));
  OK(cudaMallocAsync(&ordered, bytes, nullptr));
  OK(cudaHostRegister(page, sizeof page, cudaHostRegisterDefault));
  OK(cudaMemcpy(pinned, values.data_ptr(), bytes, cudaMemcpyDeviceToHost));
  for (size_t place = 0; place < bytes; ++place) page[place] = pinned[place] + 1;
  OK(cudaMemcpyAsync(plain, page, bytes, cudaMemcpyHostToDevice));
  OK(cudaMemcpyAsync(ordered, plain, bytes, cudaMemcpyDeviceToDevice));
  OK(cudaMemcpyAsync(managed, ordered, bytes, cudaMemcpyDefault));
  OK(cudaMemcpyAsync(values.data_ptr(), managed, bytes, cudaMemcpyDefault));
  OK(cudaFreeAsync(ordered, nullptr));
  OK(cudaDeviceSynchronize());
  OK(cudaHostUnregister(page));
  OK(cudaFree(managed));
  OK(cudaFree(plain));
  OK(cudaFreeHost(pinned));
}

// Copies the first two columns of bytes to the start of `narrow`'s rows, and leaves 9 in their place.
static void move_columns(const at::Tensor& wide, const at::Tensor& narrow) {
  OK(cudaMemcpy2D(narrow.data_ptr(), narrow.size(1), wide.data_ptr(), wide.size(1), 2, wide.size(0),
                  cudaMemcpyDeviceToDevice));
  OK(cudaMemset2D(wide.data_ptr(), wide.size(1), 9, 2, wide.size(0)));
}

// The cudaMemoryType and the device, if the runtime can tell.
static std::optional<std::pair<int, int>> locate(const at::Tensor& x) {
  cudaPointerAttributes attributes;
  if (cudaPointerGetAttributes(&attributes, x.data_ptr()) == cudaSuccess) return {{attributes.type, attributes.device}};
  cudaGetLastError();
  return std::nullopt;
}

// Fills the bytes with 3, on a stream of its own.
static Facts on_own_stream(const at::Tensor& values) {
  cudaStream_t side;
  cudaEvent_t start, end;
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusActive;
  int least = 1, greatest = 1, priority = 1;
  unsigned flags = 0;
  float milliseconds = -1;
  std::atomic<int> calls{0};
  OK(cudaDeviceGetStreamPriorityRange(&least, &greatest));
  OK(cudaStreamCreateWithPriority(&side, cudaStreamNonBlocking, greatest));
  OK(cudaStreamGetFlags(side, &flags));
  OK(cudaStreamGetPriority(side, &priority));
  OK(cudaStreamIsCapturing(side, &capture));
  OK(cudaEventCreate(&start));
  OK(cudaEventCreate(&end));
  OK(cudaEventRecord(start));
  OK(cudaStreamWaitEvent(side, start, 0));
  OK(cudaMemsetAsync(values.data_ptr(), 3, values.numel(), side));
  OK(cudaLaunchHostFunc(side, [](void* count) { ++*static_cast<std::atomic<int>*>(count); }, &calls));
  OK(cudaEventRecord(end, side));
  OK(cudaEventSynchronize(end));
  OK(cudaEventQuery(end));
  OK(cudaStreamSynchronize(side));
  OK(cudaStreamQuery(side));
  OK(cudaEventElapsedTime(&milliseconds, start, end));
  OK(cudaEventDestroy(start));
  OK(cudaEventDestroy(end));
  OK(cudaStreamDestroy(side));
  return {{"flags", flags},
          {"has the priority", priority == greatest && greatest <= least},
          {"capture", capture},
          {"calls", calls.load()},
          {"is timed", milliseconds >= 0}};
}

// Calls the function while a stream of torch's pool is current. Returns that stream's handle, and the result.
static std::pair<int64_t, pybind11::object> on_pool_stream(const pybind11::object& function) {
  namespace allocator = c10::cuda::CUDACachingAllocator;
  const c10::cuda::CUDAStream stream = c10::cuda::getStreamFromPool();
  nvtxRangePushA("frozen");
  allocator::recordStream(allocator::get()->allocate(16), stream);
  allocator::emptyCache();
  nvtxRangePop();
  const c10::cuda::CUDAStreamGuard guard(stream);
  return {reinterpret_cast<int64_t>(at::cuda::getCurrentCUDAStream().stream()), function()};
}

void bind_runtime(pybind11::module& module) {
  module.def("describe", describe);
  module.def("round_trip", round_trip);
  module.def("move_columns", move_columns);
  module.def("locate", locate);
  module.def("on_own_stream", on_own_stream);
  module.def("on_pool_stream", on_pool_stream);
}
