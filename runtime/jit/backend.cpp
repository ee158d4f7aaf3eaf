#include "jit/backend.hpp"

#include <algorithm>

#include "common/loop.cuh"

namespace jitops {

void Backend::run(const Loop& loop, const void* params) {
  if (loop.items == 0) return;
  // Threads stride over the items, so any number of them fits in a grid of this size.
  const int64_t most_blocks = int64_t{processors()} * 1024;
  const int64_t blocks = std::min<int64_t>(kernels::ceil_div(loop.items, kernels::kLoopThreads), most_blocks);
  launch(loop.variant, {blocks, kernels::kLoopThreads}, params);
}

}  // namespace jitops
