// A generic kernel is a loop: a struct with `Params` and `item(params, index)`, which uses no barrier
// and no shared memory, and so runs on the CPU as well.
#pragma once

#include "common/basics.cuh"

namespace jitops::kernels {

inline constexpr int kLoopThreads = 256;

template <class Params>
struct LoopParams {
  Params body;
  int64 items;
};

}  // namespace jitops::kernels
