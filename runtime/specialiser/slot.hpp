// The parts of a launch that a kernel can be specialised for.
#pragma once

#include <cstring>
#include <string_view>
#include <vector>

#include "jit/backend.hpp"

namespace jitops::specialiser {

struct Launch {
  const Grid& grid;
  const void* const* arguments;
};

// An integer, bool or pointer among the arguments, or one dimension of the grid or of the block.
struct Slot {
  static constexpr int kOfGrid = -1;

  int argument;
  uint32_t offset;  // within the argument, or within Grid
  uint32_t bytes;
  bool is_pointer = false;

  // Of a pointer, only its alignment: 16 if it suits the widest loads, 0 if it is null, and otherwise 1.
  [[nodiscard]] uint64_t read(const Launch& launch) const {
    constexpr uint64_t kWidestLoad = 16;
    const uint64_t value = bits_in(launch);
    if (!is_pointer || value == 0) return value;
    return value % kWidestLoad == 0 ? kWidestLoad : 1;
  }

  [[nodiscard]] uint64_t bits_in(const Launch& launch) const {
    const void* const start = argument == kOfGrid ? &launch.grid : launch.arguments[argument];
    const auto as = [&]<class Bits>(Bits bits) -> uint64_t {
      std::memcpy(&bits, static_cast<const char*>(start) + offset, sizeof bits);
      return bits;
    };
    return bytes == 4 ? as(uint32_t{}) : bytes == 8 ? as(uint64_t{}) : bytes == 2 ? as(uint16_t{}) : as(uint8_t{});
  }
};

struct Dimension {
  Slot slot;
  std::string_view size, index;  // as kernels spell them
};

inline constexpr std::array kDimensions{
    Dimension{{Slot::kOfGrid, offsetof(Grid, threads), 4}, "blockDim.x", "threadIdx.x"},
    Dimension{{Slot::kOfGrid, offsetof(Grid, threads_y), 4}, "blockDim.y", "threadIdx.y"},
    Dimension{{Slot::kOfGrid, offsetof(Grid, threads_z), 4}, "blockDim.z", "threadIdx.z"},
    Dimension{{Slot::kOfGrid, offsetof(Grid, blocks), 8}, "gridDim.x", "blockIdx.x"},
    Dimension{{Slot::kOfGrid, offsetof(Grid, blocks_y), 8}, "gridDim.y", "blockIdx.y"},
    Dimension{{Slot::kOfGrid, offsetof(Grid, blocks_z), 8}, "gridDim.z", "blockIdx.z"},
};

struct Assumption {
  Slot slot;
  uint64_t value;

  [[nodiscard]] bool holds(const Launch& launch) const { return slot.read(launch) == value; }
};

using Assumptions = std::vector<Assumption>;

}  // namespace jitops::specialiser
