#include "jit/backend.hpp"

#include <algorithm>

#include "common/loop.cuh"
#include "core/error.hpp"

namespace jitops {

void Backend::expect_read() const {
  if (!can_read()) {
    fail(ErrorKind::value, "the size of the result depends on the data, so a CUDA graph cannot capture this call");
  }
}

Grid Backend::grid_for(int64_t items) const {
  const int64_t most_items = int64_t{processors()} * 1024 * kernels::kLoopThreads;
  return {kernels::ceil_div(std::min(items, most_items), kernels::kLoopThreads), kernels::kLoopThreads};
}

void Backend::run(const Loop& loop, const void* params) {
  if (loop.items > 0) launch(loop.variant, grid_for(loop.items), params);
}

}  // namespace jitops
