#include "cuda/backend.hpp"

#include <algorithm>
#include <future>

#include "core/error.hpp"
#include "core/log.hpp"
#include "cuda/loader.hpp"

namespace jitops::cuda {
namespace {

WarnOnce warn_about_fallback;

}  // namespace

GpuBackend::GpuBackend(int device, void* stream)
    : driver_(Driver::get()),
      gpu_(driver_.gpu(device)),
      device_(device),
      stream_(static_cast<Stream>(stream)),
      context_(driver_, device) {}

GpuBackend::~GpuBackend() {
  if (!temporaries_.empty() && !uses_pool_) driver_.cuStreamSynchronize(stream_);
  for (const DevicePointer memory : temporaries_) {
    uses_pool_ ? driver_.cuMemFreeAsync(memory, stream_) : driver_.cuMemFree_v2(memory);
  }
}

void* GpuBackend::temporary(size_t bytes) {
  temporaries_.reserve(temporaries_.size() + 1);
  DevicePointer memory = 0;
  bytes = std::max<size_t>(bytes, 1);
  uses_pool_ = driver_.has_memory_pools(device_);
  if (!uses_pool_ && is_capturing()) {
    fail(ErrorKind::device, gpu_.name, " has no memory pools, so a graph capture needs the host's allocate_workspace");
  }
  driver_.check(uses_pool_ ? driver_.cuMemAllocAsync(&memory, bytes, stream_) : driver_.cuMemAlloc_v2(&memory, bytes),
                "allocating a workspace, for lack of the host's allocate_workspace,");
  return memory_at(temporaries_.emplace_back(memory));
}

Function GpuBackend::function(const Variant& variant, LoadedKernel& row) {
  return static_cast<Function>(load_once(row, [&] {
    if (gpu_.driver < Version{12, 3} && is_capturing()) {
      fail(ErrorKind::device, "a CUDA ", gpu_.driver, " driver cannot load kernels during graph capture; ",
           "make the same call once before capturing");
    }
    return load_function(driver_, variant, row);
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
    warn_about_fallback("falling back to a slower kernel: ", error.what());
    return false;
  }
}

// A kernel that fails here, or gets no thread, is loaded again by whoever needs it.
void GpuBackend::load_together(std::span<const Variant* const> variants) {
  const auto is_missing = [&](const Variant* variant) {
    if (variant == nullptr) return false;
    const LoadedKernel& row = variant->kernel->row(variant->constants, device_);
    return row.entry == nullptr && !row.unavailable;
  };
  if (!settings().compile || std::ranges::count_if(variants, is_missing) < 2 || is_capturing()) return;
  std::vector<std::future<void>> loads;
  for (const Variant* variant : variants) {
    if (!is_missing(variant)) continue;
    loads.push_back(std::async([variant, device = device_] { GpuBackend(device, nullptr).offers(*variant); }));
  }
}

LoadedKernel& GpuBackend::load(const Variant& variant) {
  LoadedKernel& row = variant.kernel->row(variant.constants, device_);
  function(variant, row);
  return row;
}

int GpuBackend::attribute(const Variant& variant, int attribute) {
  int value = 0;
  driver_.check(driver_.cuFuncGetAttribute(&value, attribute, static_cast<Function>(load(variant).entry.load())),
                "asking for an attribute");
  return value;
}

void GpuBackend::set_attribute(const Variant& variant, int attribute, int value) {
  driver_.check(driver_.cuFuncSetAttribute(static_cast<Function>(load(variant).entry.load()), attribute, value),
                "setting an attribute");
}

// A kernel may use 48 KiB in all unless it has asked for more.
void GpuBackend::allow_shared_memory(LoadedKernel& row, int64_t bytes) const {
  if (row.shared_room < 0) {
    auto* entry = static_cast<Function>(row.entry.load());
    int declared = 0;
    driver_.check(driver_.cuFuncGetAttribute(&declared, kStaticSharedBytes, entry), "asking about shared memory");
    const int room = gpu_.shared_bytes - declared;
    driver_.check(driver_.cuFuncSetAttribute(entry, kMaxDynamicSharedBytes, room), "asking for shared memory");
    row.shared_room = room;
  }
  if (bytes > row.shared_room) {
    fail(ErrorKind::value, "the kernel asks for ", bytes + gpu_.shared_bytes - row.shared_room,
         " bytes of shared memory, and a block of the ", gpu_.name, " has ", gpu_.shared_bytes);
  }
}

void GpuBackend::launch_with(const Variant& variant, const Grid& grid, const void* const* arguments) {
  if (grid.is_empty()) return;
  if (grid.blocks > kMaxBlocks) {
    fail(ErrorKind::value, "the call needs ", grid.blocks, " blocks, more than a grid holds");
  }
  LoadedKernel& row = variant.kernel->row(variant.constants, device_);
  Function entry = function(variant, row);
  if (grid.shared_bytes > 0) allow_shared_memory(row, grid.shared_bytes);
  for (const ConstantCopy& each : row.constant_copies) {
    driver_.check(driver_.cuMemcpyAsync(address_of(each.copy), address_of(each.home.address), each.home.bytes, stream_),
                  "copying constant memory");
  }
  Result result =
      driver_.cuLaunchKernel(entry, grid.blocks, grid.blocks_y, grid.blocks_z, grid.threads, grid.threads_y,
                             grid.threads_z, grid.shared_bytes, stream_, const_cast<void**>(arguments), nullptr);
  if (result == kSuccess && settings().debug && !is_capturing()) result = driver_.cuStreamSynchronize(stream_);
  if (result != kSuccess) driver_.check(result, "running " + variant.name());
}

void GpuBackend::zero(void* memory, size_t bytes) {
  if (bytes > 0) driver_.check(driver_.cuMemsetD8Async(address_of(memory), 0, bytes, stream_), "clearing memory");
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
