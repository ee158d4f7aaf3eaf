// The table's functions for devices, memory, streams and events, on the real driver.
#include <algorithm>
#include <array>

#include "cuda/driver.hpp"
#include "extension/gpu.hpp"

namespace jitops::extension {
namespace {

using cuda::Driver;

template <size_t kLength>
struct Name {
  constexpr Name(const char (&name)[kLength]) { std::copy_n(name, kLength, text); }
  char text[kLength]{};
};

// The driver numbers its errors as the CUDA runtime does. Each argument must have the width that the function takes.
template <Name kName, class... Arguments>
void call(Arguments... arguments) {
#ifdef JITOPS_HAS_CUDA_H  // only in tests/native/declarations.cpp
  static_assert(driver_takes<Arguments...>(kName.text));
#endif
  const Driver& driver = Driver::get();
  static auto* const function = reinterpret_cast<cuda::Result (*)(Arguments...)>(driver.symbol(kName.text));
  const cuda::Result result = function(arguments...);
  if (result == cuda::kNotReady) throw CudaError(result, "the work has not finished");
  try {
    driver.check(result, kName.text);
  } catch (const Error& error) {
    throw CudaError(result, error.what());
  }
}

// Calls body(device) with the current device's context current.
template <class Body>
int on_device(const Body& body) {
  return attempt([&] {
    const int device = current_device();
    const cuda::ContextScope context(Driver::get(), device);
    body(device);
  });
}

template <Name kName, class... Arguments>
int forward(Arguments... arguments) {
  return on_device([&](int /*device*/) { call<kName>(arguments...); });
}

// For a function whose first parameter is a stream.
template <Name kName, class... Arguments>
int forward_on_stream(void* stream, Arguments... arguments) {
  return on_device([&](int device) { call<kName>(stream_on(device, stream), arguments...); });
}

int handle_of(int device) {
  int handle = 0;
  call<"cuDeviceGet">(&handle, device);
  return handle;
}

// One side of CUDA_MEMCPY2D.
struct Rows {
  size_t x = 0, y = 0;
  int memory_type = 4;  // unified, so that the driver tells host from device by the address
  const void* host = nullptr;
  const void* address;
  void* array = nullptr;
  size_t pitch;
};

struct Copy {
  Rows from, to;
  size_t bytes, rows;
};

int copy(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t bytes, size_t rows, void* stream) {
  return on_device([&](int device) {
    if (bytes == 0 || rows == 0) return;
    if (rows == 1) return call<"cuMemcpyAsync">(to, from, bytes, stream_on(device, stream));
    const Copy plan{{.address = from, .pitch = from_pitch}, {.address = to, .pitch = to_pitch}, bytes, rows};
    call<"cuMemcpy2DAsync_v2">(&plan, stream_on(device, stream));
  });
}

int fill(void* to, size_t pitch, int byte, size_t bytes, size_t rows, void* stream) {
  return on_device([&](int device) {
    const auto value = static_cast<unsigned char>(byte);
    if (bytes == 0 || rows == 0) return;
    if (rows == 1) return call<"cuMemsetD8Async">(to, value, bytes, stream_on(device, stream));
    call<"cuMemsetD2D8Async">(to, pitch, value, bytes, rows, stream_on(device, stream));
  });
}

int allocate(int kind, size_t bytes, unsigned flags, void** memory) {
  *memory = nullptr;
  if (bytes == 0) return cuda::kSuccess;
  if (kind == JITOPS_EXT_PINNED_MEMORY) return forward<"cuMemHostAlloc">(memory, bytes, flags);
  if (kind == JITOPS_EXT_MANAGED_MEMORY) return forward<"cuMemAllocManaged">(memory, bytes, flags);
  return forward<"cuMemAlloc_v2">(memory, bytes);
}

int release(int kind, void* memory) {
  if (memory == nullptr) return cuda::kSuccess;
  return kind == JITOPS_EXT_PINNED_MEMORY ? forward<"cuMemFreeHost">(memory) : forward<"cuMemFree_v2">(memory);
}

constexpr std::array kPointerAttributes{2, 8, 9};  // the memory's type, whether it is managed, and its device

int locate(const void* memory, int* memory_type, int* device) {
  constexpr int kManaged = 3;
  int is_managed = 0;
  *memory_type = 0;
  const std::array<void*, 3> answers{memory_type, &is_managed, device};
  const int status = forward<"cuPointerGetAttributes">(3U, kPointerAttributes.data(), answers.data(), memory);
  if (is_managed != 0) *memory_type = kManaged;
  return status;
}

void add_device_calls(jitops_ext_gpu& table) {
  table.driver_version = [](int* version) { return attempt([&] { call<"cuDriverGetVersion">(version); }); };
  table.device_count = [](int* count) {
    *count = 0;
    return attempt([&] { *count = static_cast<int>(Driver::get().gpus().size()); });
  };
  table.device_name = [](int device, const char** name) {
    return attempt([&] { *name = Driver::get().gpu(device).name.c_str(); });
  };
  table.device_attribute = [](int device, int attribute, int* value) {
    return attempt([&] { call<"cuDeviceGetAttribute">(value, attribute, handle_of(device)); });
  };
  table.device_memory = [](int device, size_t* bytes) {
    return attempt([&] { call<"cuDeviceTotalMem_v2">(bytes, handle_of(device)); });
  };
  table.free_memory = [](size_t* bytes) {
    size_t total = 0;
    return forward<"cuMemGetInfo_v2">(bytes, &total);
  };
  table.synchronize = forward<"cuCtxSynchronize">;
  table.limit = [](int limit, size_t* value) { return forward<"cuCtxGetLimit">(value, limit); };
  table.set_limit = forward<"cuCtxSetLimit", int, size_t>;
}

void add_memory_calls(jitops_ext_gpu& table) {
  table.allocate = allocate;
  table.release = release;
  table.allocate_on_stream = [](size_t bytes, void* stream, void** memory) {
    return on_device([&](int device) { call<"cuMemAllocAsync">(memory, bytes, stream_on(device, stream)); });
  };
  table.release_on_stream = [](void* memory, void* stream) {
    if (memory == nullptr) return cuda::kSuccess;
    return on_device([&](int device) { call<"cuMemFreeAsync">(memory, stream_on(device, stream)); });
  };
  table.pin = forward<"cuMemHostRegister_v2", void*, size_t, unsigned>;
  table.unpin = forward<"cuMemHostUnregister", void*>;
  table.locate = locate;
  table.copy = copy;
  table.fill = fill;
}

void add_stream_calls(jitops_ext_gpu& table) {
  table.create_stream = [](unsigned flags, int priority, void** stream) {
    return forward<"cuStreamCreateWithPriority">(stream, flags, priority);
  };
  table.destroy_stream = forward<"cuStreamDestroy_v2", void*>;
  table.synchronize_stream = forward_on_stream<"cuStreamSynchronize">;
  table.query_stream = forward_on_stream<"cuStreamQuery">;
  table.wait_for_event = forward_on_stream<"cuStreamWaitEvent", void*, unsigned>;
  table.capture_status = forward_on_stream<"cuStreamIsCapturing", int*>;
  table.stream_settings = [](void* stream, unsigned* flags, int* priority) {
    const int status = forward_on_stream<"cuStreamGetFlags">(stream, flags);
    return status != cuda::kSuccess ? status : forward_on_stream<"cuStreamGetPriority">(stream, priority);
  };
  table.stream_priorities = forward<"cuCtxGetStreamPriorityRange", int*, int*>;
  table.call_on_stream = forward_on_stream<"cuLaunchHostFunc", void (*)(void*), void*>;

  table.create_event = [](unsigned flags, void** event) { return forward<"cuEventCreate">(event, flags); };
  table.destroy_event = forward<"cuEventDestroy_v2", void*>;
  table.record_event = [](void* event, void* stream, unsigned flags) {
    return on_device([&](int device) { call<"cuEventRecordWithFlags">(event, stream_on(device, stream), flags); });
  };
  table.synchronize_event = forward<"cuEventSynchronize", void*>;
  table.query_event = forward<"cuEventQuery", void*>;
  table.elapsed_milliseconds = [](void* start, void* end, float* milliseconds) {
    return forward<"cuEventElapsedTime">(milliseconds, start, end);
  };
}

}  // namespace

void add_driver_calls(jitops_ext_gpu& table) {
  add_device_calls(table);
  add_memory_calls(table);
  add_stream_calls(table);
}

}  // namespace jitops::extension
