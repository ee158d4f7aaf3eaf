// How grid_sample's tuned kernels divide their work between threads.
#pragma once

#include "dispatch/candidates.hpp"
#include "grid_sample/params.cuh"
#include "ops/grid_sample/problem.hpp"

namespace jitops::ops::grid_sample {

// How a kernel would like its threads arranged.
struct Division {
  int points = 1;  // per thread
  int chunk = 1;
  int lane_bits = 0;
  int layer_bits = 0;
  int column_bits = 5;
  int64_t slab_channels;

  // Gives up the preferred width of tile only where it would leave many threads off the images.
  [[nodiscard]] kernels::grid_sample::Tiling tile(const Tensor& images) const;
};

bool suits_tiles(const GridSample& problem);
Grid grid_of(const Tensor& images, const kernels::grid_sample::Tiling& tiling);
kernels::grid_sample::TiledParams tiled_params(const GridSample& problem, const kernels::grid_sample::Tiling& tiling);

// The most channels, up to `limit`, that divide the tensor's evenly.
int chunk_of(const Tensor& tensor, int limit);
int largest_chunk(const GridSample& problem, int limit);
int points_per_thread(const GridSample& problem, int64_t most_channels);
int floor_log2(int64_t value);
kernels::grid_sample::Reads planar_reads(const Tensor& map);

// A grid of one row or column is a list of points, whose neighbours are unlikely to share pixels.
bool is_point_list(const GridSample& problem);

// Whether there are enough points to repay a pass over the input's gradient.
inline bool is_well_covered(const GridSample& problem) {
  return problem.sampled.elements() * 4 >= problem.map.elements();
}

// The backward pass as a gather, in gather.cpp.
extern const Candidate<GridSample> kGather;

}  // namespace jitops::ops::grid_sample
