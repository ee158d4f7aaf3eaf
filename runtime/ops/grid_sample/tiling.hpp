// How grid_sample's tuned kernels divide their work between threads.
#pragma once

#include <bit>
#include <cstdlib>
#include <limits>

#include "grid_sample/params.cuh"
#include "ops/grid_sample/problem.hpp"

namespace jitops::ops::grid_sample {

using namespace kernels::grid_sample;

// How a kernel would like its threads arranged.
struct Division {
  int points = 1;  // per thread
  int chunk = 1;
  int lane_bits = 0;
  int layer_bits = 0;
  int column_bits = 5;
  int64_t slab_channels;

  // Gives up the preferred width of tile only where it would leave many threads off the images.
  [[nodiscard]] Tiling tile(const Tensor& images) const {
    const int point_bits = kTileThreadBits - lane_bits - layer_bits;
    Tiling best{};
    int64_t least = std::numeric_limits<int64_t>::max();
    for (int width_bits = 0; width_bits <= point_bits; ++width_bits) {
      const int row_bits = point_bits - width_bits;
      const auto across = static_cast<uint32_t>(((images.sizes[3] - 1) >> width_bits) + 1);
      const auto down = ceil_div(static_cast<uint32_t>(((images.sizes[2] - 1) >> row_bits) + 1), points);
      const int64_t cost = int64_t{across} * down * (6 + std::abs(width_bits - column_bits));
      if (cost >= least) continue;
      least = cost;
      best = {lane_bits, width_bits, row_bits, static_cast<int>(slab_channels), {across}, {down}};
    }
    best.tiles_across = Divisor::of(best.tiles_across.value);
    best.tiles_down = Divisor::of(best.tiles_down.value);
    best.slabs = Divisor::of(ceil_div(images.sizes[1], slab_channels));
    return best;
  }
};

inline bool suits_tiles(const GridSample& problem) {
  const auto suits = [](const Tensor* tensor) {
    // The offsets of taps just outside an image are worked out too.
    constexpr Indexing kTaps{.first_dimension = 1, .overshoot = 3, .headroom = 2};
    return tensor == nullptr || (tensor->elements() > 0 && fits_in_32_bits(*tensor, kTaps));
  };
  return problem.direction == nullptr && suits(&problem.map) && suits(&problem.grid) && suits(&problem.sampled) &&
         suits(problem.grad_input) && suits(problem.grad_grid) &&
         (problem.grad_grid == nullptr || problem.grad_grid->has_vectors(3, 2));
}

// The most channels, up to `limit`, that divide the tensor's evenly.
inline int chunk_of(const Tensor& tensor, int limit) {
  for (const int chunk : {8, 4, 3, 2}) {
    if (chunk <= limit && tensor.sizes[1] % chunk == 0) return chunk;
  }
  return 1;
}

inline int floor_log2(int64_t value) { return std::bit_width(static_cast<uint64_t>(std::max<int64_t>(value, 1))) - 1; }

// The chunks in flight are limited by registers, of which bicubic taps and doubles take more.
inline int largest_chunk(const GridSample& problem, int limit) {
  return problem.rules.mode == Mode::bicubic ? std::min(limit, 2)
                                             : limit / (problem.map.dtype == Dtype::float64 ? 2 : 1);
}

// With few channels, a second point is what keeps enough loads in flight.
inline int points_per_thread(const GridSample& problem, int64_t most_channels) {
  return problem.sampled.sizes[1] <= most_channels && problem.rules.mode != Mode::bicubic ? 2 : 1;
}

// A grid of one row or column is a list of points, whose neighbours are unlikely to share pixels.
inline bool is_point_list(const GridSample& problem) {
  return std::min(problem.sampled.sizes[2], problem.sampled.sizes[3]) == 1;
}

// Such a grid leaves much of a tile empty.
inline bool has_small_grids(const GridSample& problem) {
  return problem.sampled.sizes[2] * problem.sampled.sizes[3] <= kTileThreads;
}

inline Reads planar_reads(const Tensor& map) { return map.strides[3] == 1 ? read_rows : read_singly; }

inline Grid grid_of(const Tensor& images, const Tiling& tiling) {
  return {images.sizes[0] * tiling.slabs.value * tiling.tiles_down.value * tiling.tiles_across.value, kTileThreads};
}

inline TiledParams tiled_params(const GridSample& problem, const Tiling& tiling) {
  return {.map = view_of<4>(problem.map),
          .sampled = view_of<4>(problem.sampled),
          .grid = view_of<4>(problem.grid),
          .grad_grid = problem.grad_grid != nullptr ? view_of<4>(*problem.grad_grid) : kernels::View<4>{},
          .rules = problem.rules,
          .tiling = tiling};
}

// Whether there are enough points to repay a pass over the input's gradient.
inline bool is_well_covered(const GridSample& problem) {
  return problem.sampled.elements() * 4 >= problem.map.elements();
}

// Backward passes with no atomics on the gradient, in gather.cpp and windows.cpp.
extern const Candidate<GridSample> kGather, kWindows;  // NOLINT(*-identifier-naming): they are defined constexpr

// The backward pass without those two.
void launch_scatter(const Call& call, const GridSample& problem);

}  // namespace jitops::ops::grid_sample
