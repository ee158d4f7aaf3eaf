// The functions behind jitops.load.
#include "api/boundary.hpp"
#include "api/import.hpp"
#include "api/private.h"
#include "authoring/launch_limits.hpp"
#include "authoring/loaded_file.hpp"
#include "cpu/emulator.hpp"
#include "cuda/backend.hpp"

using namespace jitops;

namespace {

Device common_device(std::span<const Value> values) {
  std::optional<Device> device;
  for (size_t index = 0; index < values.size(); ++index) {
    for (const Tensor& tensor : tensors_in(values[index])) {
      if (device && *device != tensor.device) {
        fail(ErrorKind::value, "argument ", index + 1, " must be on the same device as the others (", *device,
             "), got ", tensor.device);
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
    const auto strings = [](jitops_private_texts list) {
      return std::vector<std::string>(list.items, list.items + list.count);
    };
    authoring::LoadedFile& loaded = authoring::LoadedFile::load(path, strings(include_folders), strings(defines));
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
                                    const jitops_value* given, size_t count, void* stream) {
  auto& kernel = *reinterpret_cast<authoring::ForeignKernel*>(handle);
  return api::guarded(kernel.name(), [&] {
    const Grid grid =
        authoring::checked_grid(std::to_array(sizes->blocks), std::to_array(sizes->threads), sizes->shared_bytes);
    std::vector<Value> values;
    values.reserve(count);
    Parameter parameter;
    for (const jitops_value& value : std::span(given, count)) {
      parameter.name = concat("argument ", values.size() + 1);
      values.push_back(api::import_value(parameter, value));
    }
    const auto launch_on = [&](Backend&& backend) { kernel.launch(backend, grid, values); };
    const Device device = common_device(values);
    device.is_cuda ? launch_on(cuda::GpuBackend(device.index, stream)) : launch_on(cpu::EmulatorBackend());
  });
}
