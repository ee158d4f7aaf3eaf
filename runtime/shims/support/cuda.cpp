// The out-of-line parts of shims/cuda.

#include <cstdlib>
#include <memory>
#include <unordered_map>

#include "shims/cuda/launch.h"

// Old extensions declare `extern THCState* state` and leave it to torch to define, and others define it themselves.
// Nothing reads through the pointer.
[[gnu::weak]] void* state = static_cast<void*>(&state);

namespace jitops::ext {
namespace {

thread_local LaunchSettings* innermost = nullptr;
Kernel* newest_kernel = nullptr;
const Variable* newest_variable = nullptr;

jitops_ext_grid make_grid(dim3 blocks, dim3 threads, size_t shared_bytes, cudaStream_t stream) {
  return {{blocks.x, blocks.y, blocks.z}, {threads.x, threads.y, threads.z}, shared_bytes, table_stream(stream)};
}

}  // namespace

void throw_cuda_error(int status) {
  if (status == cudaErrorMemoryAllocation) throw c10::OutOfMemoryError(gpu().last_message());
  throw c10::Error(gpu().last_message());
}

void refuse_device_function(const char* name) {
  throw c10::Error(std::string(name) + " is a __device__ function, and host code has called it");
}

void launch(jitops_ext_kernel* kernel, dim3 blocks, dim3 threads, size_t shared_bytes, cudaStream_t stream,
            const void* const* arguments) {
  const jitops_ext_grid grid = make_grid(blocks, threads, shared_bytes, stream);
  require(gpu().launch(kernel, &grid, arguments));
}

LaunchSettings::LaunchSettings(dim3 blocks, dim3 threads, size_t shared_bytes, cudaStream_t stream)
    : grid_(make_grid(blocks, threads, shared_bytes, stream)), outer_(std::exchange(innermost, this)) {}

LaunchSettings::~LaunchSettings() { innermost = outer_; }

const jitops_ext_grid& LaunchSettings::current() {
  if (innermost == nullptr) throw c10::Error("a __global__ function was called without <<<blocks, threads>>>");
  return innermost->grid_;
}

void Kernel::launch(std::initializer_list<const void*> arguments) {
  require(gpu().launch(handle(), &LaunchSettings::current(), arguments.begin()));
}

jitops_ext_kernel* Kernel::handle() {
  jitops_ext_kernel* kernel = handle_.load(std::memory_order_acquire);
  if (kernel == nullptr) {
    const std::string tag = demangled(*facts_.tag);
    require(gpu().find_kernel(facts_.unit, tag.substr(0, tag.rfind("::")).c_str(), demangled(*facts_.type).c_str(),
                              facts_.parameter_bytes, facts_.parameter_count, &kernel));
    handle_ = kernel;
  }
  return kernel;
}

bool Kernel::enlist(const void* stub) noexcept {
  stub_ = stub;
  next_ = std::exchange(newest_kernel, this);
  return true;
}

Kernel& Kernel::at(const void* stub) {
  static const auto& by_stub = *[] {
    auto* all = new std::unordered_map<const void*, Kernel*>;
    for (Kernel* each = newest_kernel; each != nullptr; each = each->next_) all->emplace(each->stub_, each);
    return all;
  }();
  if (const auto found = by_stub.find(stub); found != by_stub.end()) return *found->second;
  // A static constructor may have asked before every kernel was listed.
  for (Kernel* each = newest_kernel; each != nullptr; each = each->next_) {
    if (each->stub_ == stub) return *each;
  }
  throw c10::Error("invalid device function: this address is not that of one of the module's kernels");
}

void Kernel::name_all(void (*refused)(const char* message)) {
  for (Kernel* each = newest_kernel; each != nullptr; each = each->next_) {
    try {
      each->handle();
    } catch (const std::exception& error) {
      refused(error.what());
    }
  }
}

// For `jitops prebuild`.
extern "C" [[gnu::visibility("default")]] void jitops_ext_name_kernels(void (*refused)(const char* message)) {
  Kernel::name_all(refused);
}

Variable::Variable(const jitops_ext_unit& unit, const char* name, const volatile void* shadow) noexcept
    : unit_(unit), name_(name), shadow_(shadow), next_(std::exchange(newest_variable, this)) {}

DeviceMemory Variable::at(const void* shadow, int use) {
  const Variable* found = newest_variable;
  while (found != nullptr && found->shadow_ != shadow) found = found->next_;
  if (found == nullptr)
    throw c10::Error("invalid device symbol: it must be a __device__ or __constant__ variable that is not const");
  DeviceMemory memory{};
  require(gpu().find_variable(&found->unit_, found->name_, use, &memory.address, &memory.bytes));
  return memory;
}

}  // namespace jitops::ext
