#pragma once

#include "common/basics.cuh"

namespace jitops::kernels {

// Divides numbers below 2 ** 31 by multiplying. A real division costs a GPU some twenty instructions.
struct Divisor {
  uint32 value;
  uint32 multiplier;
  int shift;

  static Divisor of(uint32 value) {
    const int shift = 31 + (value > 1 ? highest_bit(value - 1) + 1 : 0);
    return {value, static_cast<uint32>(ceil_div(uint64{1} << shift, value)), shift};
  }

  // Removes and returns the fastest-changing coordinate of a flat index.
  int peel(uint32& index) const {
    const auto rest = static_cast<uint32>((uint64{index} * multiplier) >> shift);
    const auto coordinate = static_cast<int>(index - (rest * value));
    index = rest;
    return coordinate;
  }
};

}  // namespace jitops::kernels
