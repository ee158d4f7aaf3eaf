// The functions behind jitops.load.
#include "api/boundary.hpp"
#include "api/import.hpp"
#include "api/private.h"
#include "authoring/loaded_file.hpp"
#include "cpu/emulator.hpp"
#include "cuda/backend.hpp"
#include "jit/grid_limits.hpp"

using namespace jitops;

namespace {

Device common_device(std::span<const authoring::ForeignValue> values) {
  std::optional<Device> device;
  for (const authoring::ForeignValue& each : values) {
    for (const Tensor& tensor : tensors_in(each.value)) {
      if (device && *device != tensor.device) {
        fail(ErrorKind::value, each.label(), " must be on the same device as the others (", *device, "), got ",
             tensor.device);
      }
      device = tensor.device;
    }
  }
  if (!device) fail(ErrorKind::type, "expected a tensor among the arguments, whose device says where to run");
  return *device;
}

}  // namespace

jitops_status jitops_private_load(const char* path, jitops_private_texts include_folders, jitops_private_texts defines,
                                  jitops_private_file** file, const char** json) {
  return api::guarded({}, [&] {
    authoring::LoadedFile& loaded =
        authoring::LoadedFile::load(path, api::import_texts(include_folders), api::import_texts(defines));
    *json = api::reply(loaded.describe());
    *file = reinterpret_cast<jitops_private_file*>(&loaded);
  });
}

jitops_status jitops_private_take_kernel(jitops_private_file* file, const char* name,
                                         jitops_private_texts template_arguments, jitops_private_kernel** kernel) {
  return api::guarded({}, [&] {
    std::vector<std::optional<std::string>> arguments;
    for (const char* given : std::span(template_arguments.items, template_arguments.count)) {
      arguments.push_back(given != nullptr ? std::optional<std::string>(given) : std::nullopt);
    }
    *kernel = reinterpret_cast<jitops_private_kernel*>(
        &reinterpret_cast<authoring::LoadedFile*>(file)->kernel(name, arguments));
  });
}

jitops_status jitops_private_launch(jitops_private_kernel* handle, const jitops_private_grid* sizes,
                                    const jitops_private_argument* given, size_t count, const jitops_host* host) {
  auto& kernel = *reinterpret_cast<authoring::ForeignKernel*>(handle);
  return api::guarded(kernel.name(), [&] {
    const Grid grid = checked_grid(std::to_array(sizes->blocks), std::to_array(sizes->threads), sizes->shared_bytes);
    std::vector<authoring::ForeignValue> values;
    values.reserve(count);
    Parameter parameter;
    for (const jitops_private_argument& each : std::span(given, count)) {
      values.push_back({{}, each.argument, each.path, each.is_read_only != 0});
      parameter.name = values.back().label();
      values.back().value = api::import_value(parameter, each.value);
    }
    const Device device = common_device(values);
    const bool may_specialise = device.is_cuda && (host->flags & JITOPS_DETERMINISTIC) == 0;
    const auto launch_on = [&](Backend&& backend) {
      kernel.launch(backend, grid, values, may_specialise ? std::optional(device.index) : std::nullopt);
    };
    device.is_cuda ? launch_on(cuda::GpuBackend(device.index, host->stream)) : launch_on(cpu::EmulatorBackend());
  });
}
