// What cooperative_groups.h gives to host code: enough for the device code beside it to parse.
#pragma once

#include "shims/cuda.h"
#include "shims/cuda/device_names.h"
// The groups are made of those names.
#include "shims/tiles.h"

// NOLINTBEGIN(*-identifier-naming): the names are CUDA's
namespace cooperative_groups {
class cluster_group;
template <unsigned kMostThreads = 1024>
struct block_tile_memory;
}  // namespace cooperative_groups
// NOLINTEND(*-identifier-naming)
