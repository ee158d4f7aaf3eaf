// Launching a tuned kernel, with template arguments by name and parameters of the right type.
#pragma once

#include <cstring>
#include <optional>

#include "dispatch/call.hpp"

namespace jitops {

template <class Params>
struct Launch {
  Variant variant;
  Grid grid;

  // Loads the kernel. False if the grid is too large, or if the kernel is not cached and cannot be compiled.
  [[nodiscard]] bool is_offered(const Call& call) const {
    return grid.blocks <= kMaxBlocks && grid.blocks_y <= UINT16_MAX && call.can_use(variant);
  }

  void operator()(const Call& call, const Params& params) const { call.backend.launch(variant, grid, &params); }
};

// Null for an absent launch, and for a part of a plan that has launches of its own.
template <class Part>
const Variant* variant_of(const Part& part) {
  if constexpr (requires { part.has_value(); })
    return part ? variant_of(*part) : nullptr;
  else if constexpr (requires { part.variant; })
    return &part.variant;
  else
    return nullptr;
}

// Whether each launch is offered. One that is absent is not needed.
template <class... Launches>
bool are_offered(const Call& call, const Launches&... launches) {
  call.backend.load_together(std::array{variant_of(launches)...});
  const auto is_offered = [&](const auto& launch) {
    if constexpr (requires { launch.has_value(); })
      return !launch || launch->is_offered(call);
    else
      return launch.is_offered(call);
  };
  return (is_offered(launches) && ...);
}

// The template arguments of most kernels. One that is left out is skipped.
struct Dtypes {
  Constant values, coordinates;
};

// Config has a Constant for each template parameter, in order: `one_chunk` for kOneChunk. A test compares the two.
template <class Params, class Config = Dtypes>
class TunedKernel : Kernel {
 public:
  using Kernel::Kernel;

  Launch<Params> with(const Config& config, const Grid& grid) {
    static_assert(sizeof config % sizeof(Constant) == 0 && sizeof config <= sizeof(Constants));
    Launch<Params> launch{{this}, grid};
    std::memcpy(static_cast<void*>(launch.variant.constants.data()), &config, sizeof config);
    return launch;
  }
};

}  // namespace jitops
