// Thrust's execution policies, and the choice of where an algorithm runs.
#pragma once

#include "shims/algorithms/folds.h"
#include "shims/thrust/references.h"
#include "shims/thrust_values.h"

namespace jitops::algorithms {

struct HostPolicy {};

struct DevicePolicy {
  cudaStream_t stream = nullptr;
  bool waits = true;

  [[nodiscard]] constexpr DevicePolicy on(cudaStream_t other) const { return {other, waits}; }

  // Temporary memory is always torch's, which is what programs pass an allocator for.
  template <class Allocator>
  DevicePolicy operator()(Allocator&& /*allocator*/) const {
    return *this;
  }
};

template <class Body, class... Arguments>
auto dispatch(Body body, HostPolicy /*policy*/, Arguments... arguments) {
  static_assert((((kMemoryOf<Arguments> & kDeviceMemory) == 0) && ...), "Thrust's host policy was given device memory");
  Cpu cpu;
  return body(cpu, arguments...);
}

template <class Body, class... Arguments>
auto dispatch(Body body, DevicePolicy policy, Arguments... arguments) {
  Gpu gpu(policy.stream);
  if constexpr (std::is_void_v<decltype(body(gpu, arguments...))>) {
    body(gpu, arguments...);
    if (policy.waits) cudaStreamSynchronize(nullptr);
  } else {
    auto result = body(gpu, arguments...);
    if (policy.waits) cudaStreamSynchronize(nullptr);
    return result;
  }
}

// With no policy, a plain pointer is the host's.
template <class Body, class... Arguments>
auto dispatch(Body body, Arguments... arguments) {
  constexpr int kMemory = (kMemoryOf<Arguments> | ...);
  static_assert(
      kMemory != (kHostMemory | kDeviceMemory),
      "this Thrust algorithm has both host and device iterators; if all are on the device, pass thrust::device");
  return algorithms::dispatch(body, std::conditional_t<kMemory == kHostMemory, HostPolicy, DevicePolicy>(),
                              arguments...);
}

template <class First>
int64_t length(First first, First last) {
  TORCH_CHECK(last - first >= 0, "Thrust: a range ends before it begins");
  return last - first;
}

}  // namespace jitops::algorithms

// Offers the functions of that name in jitops::algorithms::for_thrust, which take a machine, with or without a policy.
#define JITOPS_THRUST_ALGORITHM(name)                                           \
  template <class First, class... Rest>                                         \
  auto name(First first, Rest... rest) {                                        \
    return ::jitops::algorithms::dispatch(                                      \
        [](auto& machine, auto... arguments) {                                  \
          return ::jitops::algorithms::for_thrust::name(machine, arguments...); \
        },                                                                      \
        first, rest...);                                                        \
  }

// NOLINTBEGIN(*-identifier-naming): the names are Thrust's
namespace thrust {

inline constexpr jitops::algorithms::HostPolicy host;
inline constexpr jitops::algorithms::HostPolicy seq;
inline constexpr jitops::algorithms::DevicePolicy device;

namespace cuda {
inline constexpr jitops::algorithms::DevicePolicy par;
inline constexpr jitops::algorithms::DevicePolicy par_nosync{nullptr, false};
}  // namespace cuda

namespace system {
namespace cuda = thrust::cuda;
}

}  // namespace thrust

namespace at::cuda {
struct ThrustAllocator {};
}  // namespace at::cuda

struct THCThrustAllocator {
  explicit THCThrustAllocator(THCState* /*state*/) {}
};
// NOLINTEND(*-identifier-naming)
