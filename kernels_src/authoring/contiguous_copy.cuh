// Copies a tensor of any rank, strides and dtype into contiguous memory. An item is one element.
#pragma once

#include "common/basics.cuh"

namespace jitops::kernels {

struct ContiguousCopy {
  static constexpr int kMaxRank = 8;

  struct Params {
    const void* source;
    void* copy;
    int element_bytes;
    int rank;
    int64 size[kMaxRank];
    int64 stride[kMaxRank];
  };

  static void item(const Params& params, int64 index) {
    int64 offset = 0;
    int64 rest = index;
#pragma unroll
    for (int dimension = kMaxRank - 1; dimension > 0; --dimension) {
      if (dimension < params.rank) offset += peel(rest, params.size[dimension]) * params.stride[dimension];
    }
    offset += rest * params.stride[0];
    if (params.element_bytes == 1) move<uint8>(params, offset, index);
    if (params.element_bytes == 2) move<uint16>(params, offset, index);
    if (params.element_bytes == 4) move<uint32>(params, offset, index);
    if (params.element_bytes == 8) move<uint64>(params, offset, index);
  }

  template <class Word>
  static void move(const Params& params, int64 from, int64 to) {
    static_cast<Word*>(params.copy)[to] = static_cast<const Word*>(params.source)[from];
  }
};

}  // namespace jitops::kernels
