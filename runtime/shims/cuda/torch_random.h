// torch's generators on a GPU, from which kernels that use cuRAND take their seeds.
#pragma once

#include <array>
#include <atomic>

#include "shims/cuda/torch_devices.h"
#include "shims/philox.h"

// NOLINTBEGIN(*-identifier-naming): the names are torch's
namespace at {

// Its methods are those of the handle.
using CUDAGeneratorImpl = Generator;

template <class T>
T* check_generator(const Generator& generator) {
  TORCH_CHECK(generator.defined(), "Generator with undefined implementation is not allowed");
  TORCH_CHECK(generator.device().is_cuda(), "Expected a 'cuda' device type for generator but found '",
              generator.device(), "'");
  return generator.get<T>();
}

template <class T>
T* check_generator(const std::optional<Generator>& generator) {
  TORCH_CHECK(generator.has_value(), "Expected Generator but received nullopt");
  return check_generator<T>(*generator);
}

template <class T>
T* get_generator_or_default(const Generator& given, const Generator& otherwise) {
  return check_generator<T>(given.defined() ? given : otherwise);
}

template <class T>
T* get_generator_or_default(const std::optional<Generator>& given, const Generator& otherwise) {
  return get_generator_or_default<T>(given ? *given : otherwise, otherwise);
}

namespace cuda::detail {

JITOPS_LAZY const Generator& getDefaultCUDAGenerator(DeviceIndex device = -1) {
  static auto& known = *new std::array<std::atomic<const Generator*>, 128>();  // they outlive Python
  if (device < 0) device = current_device();
  if (known.at(device) == nullptr) known[device] = new Generator(jitops::ext::default_generator({kCUDA, device}));
  return *known[device];
}

JITOPS_LAZY Generator createCUDAGenerator(DeviceIndex device = -1) {
  Generator generator = jitops::ext::new_generator({kCUDA, device < 0 ? current_device() : device});
  generator.set_current_seed(default_rng_seed_val);
  return generator;
}

}  // namespace cuda::detail
}  // namespace at
// NOLINTEND(*-identifier-naming)
