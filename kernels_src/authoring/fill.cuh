// Fills memory with a repeated pattern of 8 bytes. An item is 16 bytes.
#pragma once

#include "common/memory.cuh"

namespace jitops::kernels {

struct Fill {
  static constexpr int kItemBytes = 16;

  struct Params {
    uint8* memory;
    int64 bytes;
    uint64 pattern;
  };

  static void item(const Params& params, int64 index) {
    uint8* const first = params.memory + (index * kItemBytes);
    const int64 left = params.bytes - (index * kItemBytes);
    if (left >= kItemBytes && reinterpret_cast<uint64>(first) % kItemBytes == 0) {
      *reinterpret_cast<Vector<uint64, 2>*>(first) = {params.pattern, params.pattern};
      return;
    }
    for (int at = 0; at < smaller<int64>(left, kItemBytes); ++at) first[at] = params.pattern >> (8 * (at % 8));
  }
};

}  // namespace jitops::kernels
