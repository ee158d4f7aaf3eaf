// The table's functions for kernels and their variables.
#include "cpu/emulator.hpp"
#include "cuda/backend.hpp"
#include "emulator/interface.cuh"
#include "extension/gpu.hpp"
#include "extension/module_kernel.hpp"
#include "jit/grid_limits.hpp"
#include "record/notes.hpp"
#include "specialiser/specialiser.hpp"

namespace jitops::extension {
namespace {

// CUDA's numbers for a function's attributes.
constexpr int kPtxVersion = 5;
constexpr int kBinaryVersion = 6;

ModuleKernel& kernel_of(jitops_ext_kernel* handle) { return *reinterpret_cast<ModuleKernel*>(handle); }

// Calls use(backend, variant, device) for the current device.
template <class Use>
int on_gpu(jitops_ext_kernel* handle, const Use& use) {
  const auto body = [&] {
    const int device = current_device();
    cuda::GpuBackend backend(device, stream_on(device, nullptr));
    use(backend, kernel_of(handle).variant(), device);
  };
  return attempt(body, kernel_of(handle).name());
}

// nvcc cannot know a block's size, so its build of a kernel with many registers fails with "too many resources".
bool fits(const ModuleKernel& kernel, cuda::GpuBackend& backend, int threads) {
  if (threads <= ModuleKernel::kThreadsThatAlwaysFit) return true;
  LoadedKernel& row = backend.load(kernel.variant());
  if (row.most_threads == 0) row.most_threads = backend.attribute(kernel.variant(), cuda::kMaxThreadsPerBlock);
  return threads <= row.most_threads;
}

int launch(jitops_ext_kernel* handle, const jitops_ext_grid* given, const void* const* arguments) {
  ModuleKernel& kernel = kernel_of(handle);
  const auto body = [&] {
    const auto three = [](const uint32_t* sizes) { return std::array<int64_t, 3>{sizes[0], sizes[1], sizes[2]}; };
    // CUDA refuses an empty launch, but programs make them for empty tensors and never look.
    if (std::ranges::min(three(given->blocks)) == 0 || std::ranges::min(three(given->threads)) == 0) return;
    const Grid grid =
        checked_grid(three(given->blocks), three(given->threads), static_cast<int64_t>(given->shared_bytes));
    const int threads = grid.threads_in_block();
    record::note_block(kernel, threads);
    if (emulated_gpus() > 0) {
      cpu::EmulatorBackend().launch_with(kernel.variant(), grid, arguments);
    } else {
      const int device = current_device();
      cuda::GpuBackend backend(device, stream_on(device, given->stream));
      const Variant general = fits(kernel, backend, threads) ? kernel.variant() : kernel.variant_for(threads);
      backend.launch_with(is_deterministic() ? general : specialiser::choose(general, device, {grid, arguments}), grid,
                          arguments);
    }
    launch_count.fetch_add(1, std::memory_order_relaxed);
  };
  return attempt(body, kernel.name());
}

int kernel_attribute(jitops_ext_kernel* handle, int attribute, int* value) {
  if (emulated_gpus() > 0) {
    if (attribute == cuda::kMaxThreadsPerBlock) return answer(value, kMaxThreads);
    if (attribute == cuda::kMaxDynamicSharedBytes) return answer(value, kernels::emulator::kSharedBytes);
    return answer(value, attribute == kPtxVersion || attribute == kBinaryVersion ? frontend::kEmulatedArch : 0);
  }
  return on_gpu(handle, [&](cuda::GpuBackend& backend, const Variant& variant, int /*device*/) {
    *value = backend.attribute(variant, attribute);
  });
}

int set_kernel_attribute(jitops_ext_kernel* handle, int attribute, int value) {
  // The others are hints about caches, of which the emulator has none.
  if (emulated_gpus() > 0) {
    return attempt([&] {
      if (attribute != cuda::kMaxDynamicSharedBytes || value <= kernels::emulator::kSharedBytes) return;
      fail(ErrorKind::value, "the emulator has ", kernels::emulator::kSharedBytes, " bytes of shared memory");
    });
  }
  return on_gpu(handle, [&](cuda::GpuBackend& backend, const Variant& variant, int device) {
    if (attribute == cuda::kMaxDynamicSharedBytes) return backend.allow_shared_memory(backend.load(variant), value);
    if (attribute != cuda::kSharedCarveOut) specialiser::leave_alone(variant, device);
    backend.set_attribute(variant, attribute, value);
  });
}

int resident_blocks(jitops_ext_kernel* handle, int threads, size_t shared_bytes, int* blocks) {
  if (emulated_gpus() > 0) return answer(blocks, threads <= kMaxThreads ? 1 : 0);
  return on_gpu(handle, [&](cuda::GpuBackend& backend, const Variant& variant, int device) {
    specialiser::leave_alone(variant, device);
    const cuda::Driver& driver = cuda::Driver::get();
    static auto* const occupancy = reinterpret_cast<cuda::Result (*)(int*, cuda::Function, int, size_t)>(
        driver.symbol("cuOccupancyMaxActiveBlocksPerMultiprocessor"));
    auto* const function = static_cast<cuda::Function>(backend.load(variant).entry.load());
    driver.check(occupancy(blocks, function, threads, shared_bytes), "asking about occupancy");
  });
}

Memory home_of(const jitops_ext_unit& unit, const std::string& name) {
  const int place = emulated_gpus() > 0 ? cpu::kEmulatorPlace : current_device();
  record::note_variable(unit, name);
  SharedVariable& variable = ModuleKernel::variable(unit, name);
  if (const std::optional<Memory> home = variable.home(place)) return *home;
  const Variant& holder = ModuleKernel::holding(unit, name).variant();
  emulated_gpus() > 0 ? cpu::EmulatorBackend::load(holder)
                      : cuda::GpuBackend(place, stream_on(place, nullptr)).load(holder);
  if (const std::optional<Memory> home = variable.home(place)) return *home;
  fail(ErrorKind::value, "this variable, or the host code that uses it, is hidden when __CUDA_ARCH__ is defined");
}

}  // namespace

void add_kernel_calls(jitops_ext_gpu& table) {
  table.find_kernel = [](const jitops_ext_unit* unit, const char* name, const char* type, const uint32_t* bytes,
                         size_t count, jitops_ext_kernel** kernel) {
    return attempt([&] {
      *kernel = reinterpret_cast<jitops_ext_kernel*>(&ModuleKernel::find(*unit, name, type, {bytes, count}));
      record::note_kernel(kernel_of(*kernel), *unit, name, type, {bytes, count});
    });
  };
  table.launch = launch;
  table.kernel_attribute = kernel_attribute;
  table.set_kernel_attribute = set_kernel_attribute;
  table.resident_blocks = resident_blocks;
  table.find_variable = [](const jitops_ext_unit* unit, const char* name, int /*use*/, void** address, size_t* bytes) {
    const auto body = [&] {
      const Memory home = home_of(*unit, name);
      *address = home.address;
      *bytes = home.bytes;
    };
    return attempt(body, name);
  };
}

}  // namespace jitops::extension
