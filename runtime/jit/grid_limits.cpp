#include "jit/grid_limits.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/tensor.hpp"

namespace jitops {

Grid checked_grid(const std::array<int64_t, 3>& blocks, const std::array<int64_t, 3>& threads, int64_t shared_bytes) {
  const auto within = [](const std::array<int64_t, 3>& sizes, int64_t least, const std::array<int64_t, 3>& most) {
    return std::ranges::equal(sizes, most, [&](int64_t size, int64_t limit) { return size >= least && size <= limit; });
  };
  constexpr std::array<int64_t, 3> kMostBlocks{kMaxBlocks, 65535, 65535};
  if (!within(blocks, 0, kMostBlocks)) {
    fail(ErrorKind::value, "the grid must be between 0 and ", shape_text(kMostBlocks), " blocks, got ",
         shape_text(blocks));
  }
  if (!within(threads, 1, {kMaxThreads, kMaxThreads, 64}) || threads[0] * threads[1] * threads[2] > kMaxThreads) {
    fail(ErrorKind::value, "a block must have between 1 and ", kMaxThreads,
         " threads, at most 64 of them along z, got ", shape_text(threads));
  }
  if (shared_bytes < 0) fail(ErrorKind::value, "shared memory cannot be negative, got ", shared_bytes, " bytes");
  const auto narrow = [](int64_t count) { return static_cast<int>(count); };
  return {blocks[0], narrow(threads[0]), blocks[1], blocks[2], narrow(threads[1]), narrow(threads[2]), shared_bytes};
}

}  // namespace jitops
