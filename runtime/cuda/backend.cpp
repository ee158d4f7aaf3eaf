#include "cuda/backend.hpp"

#include <limits>

#include "core/error.hpp"
#include "core/log.hpp"
#include "cuda/loader.hpp"
#include "cuda/nvrtc.hpp"

namespace jitops::cuda {
namespace {

WarnOnce warn_about_fallback;

DevicePointer address_of(const void* memory) { return reinterpret_cast<DevicePointer>(memory); }

}  // namespace

GpuBackend::GpuBackend(int device, void* stream)
    : driver_(Driver::get()),
      gpu_(driver_.gpu(device)),
      device_(device),
      stream_(static_cast<Stream>(stream)),
      context_(driver_, device) {}

Function GpuBackend::function(const Variant& variant, LoadedKernel& row) {
  return static_cast<Function>(load_once(row, [&] {
    if (gpu_.driver < Version{12, 3} && is_capturing()) {
      fail(ErrorKind::device, "a CUDA ", gpu_.driver, " driver cannot load kernels during graph capture; ",
           "make the same call once before capturing");
    }
    return load_function(driver_, gpu_, device_program(variant));
  }));
}

bool GpuBackend::offers(const Variant& variant) {
  LoadedKernel& row = variant.kernel->row(variant.constants, device_);
  if (row.unavailable.load(std::memory_order_relaxed)) return false;
  try {
    function(variant, row);
    return true;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::unavailable) throw;
    row.unavailable = true;
    warn_about_fallback("falling back to a slower, generic kernel: ", error.what());
    return false;
  }
}

void GpuBackend::launch(const Variant& variant, Grid grid, const void* params) {
  if (grid.blocks == 0) return;
  if (grid.blocks > std::numeric_limits<int32_t>::max()) {
    fail(ErrorKind::value, "the call needs ", grid.blocks, " blocks, more than a grid holds");
  }
  Function entry = function(variant, variant.kernel->row(variant.constants, device_));
  void* argument = const_cast<void*>(params);
  Result result = driver_.cuLaunchKernel(entry, grid.blocks, 1, 1, grid.threads, 1, 1, 0, stream_, &argument, nullptr);
  if (result == kSuccess && settings().debug && !is_capturing()) result = driver_.cuStreamSynchronize(stream_);
  if (result != kSuccess) driver_.check(result, "running " + variant.name());
}

void GpuBackend::zero(void* memory, size_t bytes) {
  if (bytes > 0) driver_.check(driver_.cuMemsetD8Async(address_of(memory), 0, bytes, stream_), "clearing memory");
}

void GpuBackend::expect_read() {
  if (is_capturing()) {
    fail(ErrorKind::value, "the size of the result depends on the data, so a CUDA graph cannot capture this call");
  }
}

int64_t GpuBackend::read(const void* number) {
  int64_t value = 0;
  driver_.check(driver_.cuMemcpyDtoHAsync_v2(&value, address_of(number), sizeof value, stream_), "reading a result");
  driver_.check(driver_.cuStreamSynchronize(stream_), "waiting for a result");
  return value;
}

bool GpuBackend::is_capturing() const {
  int status = kCaptureStatusNone;
  driver_.check(driver_.cuStreamIsCapturing(stream_, &status), "asking about graph capture");
  return status != kCaptureStatusNone;
}

}  // namespace jitops::cuda
