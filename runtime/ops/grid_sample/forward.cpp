// Chooses and launches the tuned kernels of grid_sample's forward pass.
#include "dispatch/kernel_arguments.hpp"
#include "ops/grid_sample/tiling.hpp"

namespace jitops::ops::grid_sample {
namespace {

using namespace kernels::grid_sample;
using kernels::ceil_div;
using kernels::Divisor;

constinit Kernel tiled_forward{"grid_sample/forward_tiled.cuh", "grid_sample::TiledForward"};
constinit Kernel list_forward{"grid_sample/forward_list.cuh", "grid_sample::ListForward"};

bool try_list(const Call& call, const GridSample& problem) {
  const Tensor& output = problem.sampled;
  const int64_t points = output.elements();
  const int64_t per_image = points / output.sizes[0];
  constexpr int64_t kPass = int64_t{kListPoints} * kListThreads;
  const bool is_long = is_point_list(problem) && per_image >= kPass && points >= kPass * call.backend.processors();
  if (!is_long || output.sizes[1] != 1 || points >= kMaxBlocks) return false;
  const bool is_plain = problem.rules.mode == Mode::bilinear && problem.rules.padding != Padding::reflection &&
                        std::max(output.dtype, problem.grid.dtype) != Dtype::float64;
  const bool is_dense = output.is_dense(Layout::contiguous) && problem.grid.is_dense(Layout::contiguous) &&
                        problem.grid.has_vectors(3, 2);
  if (!is_plain || !is_dense) return false;
  const Variant variant = list_forward(output.dtype, problem.grid.dtype, int{planar_reads(problem.map)});
  if (!call.can_use(variant)) return false;
  const int64_t per_block = kernels::next_multiple(ceil_div(points, 2 * call.backend.processors()), kernels::kWarpSize);
  const ListParams params{view_of<4>(problem.map),
                          problem.grid.data,
                          output.data,
                          problem.rules,
                          static_cast<uint32_t>(points),
                          static_cast<uint32_t>(per_block),
                          Divisor::of(per_image)};
  call.backend.launch(variant, {ceil_div(points, per_block), kListThreads}, &params);
  return true;
}

}  // namespace

bool try_tiled_forward(const Call& call, const GridSample& problem) {
  if (!suits_tiles(call, problem)) return false;
  if (try_list(call, problem)) return true;
  const Tensor& output = problem.sampled;
  const int64_t channels = output.sizes[1];
  const int vector = kVectorBytes / info(output.dtype).bytes;
  const bool vector_map = problem.map.has_vectors(1, vector);
  const bool vector_output = vector_map && output.has_vectors(1, vector);

  const Reads reads = vector_map ? read_channels : planar_reads(problem.map);

  Division division{.points = points_per_thread(problem, 3)};
  if (vector_map) {
    division.chunk = vector;
    division.lane_bits = std::min(floor_log2(channels / vector), vector_output ? 3 : 2);
    division.column_bits = 3;
    division.slab_channels = 128;
  } else {
    division.chunk = chunk_of(output, largest_chunk(problem, 8));
    division.slab_channels = kernels::next_multiple(16, division.chunk);
  }
  const Tiling tiling = division.tile(output);
  const Grid grid = grid_of(output, tiling);
  const Variant variant = tiled_forward(output.dtype, problem.grid.dtype, taps_of(problem.rules.mode),
                                        problem.rules.padding == Padding::reflection, division.points, division.chunk,
                                        division.chunk == channels, int{reads}, vector_output);
  if (!call.can_use(variant, grid)) return false;
  const TiledParams params = tiled_params(problem, tiling);
  call.backend.launch(variant, grid, &params);
  return true;
}

}  // namespace jitops::ops::grid_sample
