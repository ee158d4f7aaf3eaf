// Chooses and launches the tuned kernels of grid_sample's forward pass.
#include "ops/grid_sample/tiling.hpp"

namespace jitops::ops::grid_sample {
namespace {

struct ListConfig {
  Constant values, coordinates, reads;
};
struct TiledConfig {
  Constant values, coordinates, taps, reflects, points, chunk, one_chunk, reads, vector_output;
};

constinit TunedKernel<ListParams, ListConfig> list_forward{"grid_sample/forward_list.cuh", "grid_sample::ListForward"};
constinit TunedKernel<TiledParams, TiledConfig> tiled_forward{"grid_sample/forward_tiled.cuh",
                                                              "grid_sample::TiledForward"};

constexpr int64_t kListPass = int64_t{kListPoints} * kListThreads;

bool suits_list(const GridSample& problem) {
  const Tensor& output = problem.sampled;
  if (output.sizes[1] != 1 || !is_point_list(problem) || !suits_tiles(problem)) return false;
  const bool is_plain = problem.rules.mode == Mode::bilinear && problem.rules.padding != Padding::reflection &&
                        std::max(output.dtype, problem.grid.dtype) != Dtype::float64;
  const bool is_dense = output.is_dense(Layout::contiguous) && problem.grid.is_dense(Layout::contiguous) &&
                        problem.grid.has_vectors(3, 2);
  return is_plain && is_dense && output.sizes[2] * output.sizes[3] >= kListPass && fits_in_32_bits(output.elements());
}

bool fills_gpu(const GridSample& problem, GpuSize gpu) { return problem.sampled.elements() >= kListPass * gpu.sms; }

OneLaunch<ListParams> plan_list(const GridSample& problem, GpuSize gpu) {
  const Tensor& output = problem.sampled;
  const int64_t points = output.elements();
  const int64_t per_block = next_multiple(ceil_div(points, 2 * gpu.sms), kWarpSize);
  const ListConfig config{
      .values = output.dtype, .coordinates = problem.grid.dtype, .reads = planar_reads(problem.map)};
  return {list_forward.with(config, {ceil_div(points, per_block), kListThreads}),
          {view_of<4>(problem.map), problem.grid.data, output.data, problem.rules, static_cast<uint32_t>(points),
           static_cast<uint32_t>(per_block), Divisor::of(points / output.sizes[0])}};
}

OneLaunch<TiledParams> plan_tiled(const GridSample& problem, GpuSize /*gpu*/) {
  const Tensor& output = problem.sampled;
  const int64_t channels = output.sizes[1];
  const int vector = kVectorBytes / info(output.dtype).bytes;
  const bool vector_map = problem.map.has_vectors(1, vector);
  const bool vector_output = vector_map && output.has_vectors(1, vector);

  Division division{.points = points_per_thread(problem, 3)};
  if (vector_map) {
    division.chunk = vector;
    division.lane_bits = std::min(floor_log2(channels / vector), vector_output ? 3 : 2);
    division.column_bits = 3;
    division.slab_channels = 128;
  } else {
    division.chunk = chunk_of(output, largest_chunk(problem, 8));
    division.slab_channels = next_multiple(16, division.chunk);
  }
  const Tiling tiling = division.tile(output);
  const TiledConfig config{.values = output.dtype,
                           .coordinates = problem.grid.dtype,
                           .taps = taps_of(problem.rules.mode),
                           .reflects = problem.rules.padding == Padding::reflection,
                           .points = division.points,
                           .chunk = division.chunk,
                           .one_chunk = division.chunk == channels,
                           .reads = vector_map ? read_channels : planar_reads(problem.map),
                           .vector_output = vector_output};
  return {tiled_forward.with(config, grid_of(output, tiling)), tiled_params(problem, tiling)};
}

constexpr Candidate<GridSample> kCandidates[]{
    {.name = "list", .serves = suits_list, .pays = fills_gpu, .attempt = planned_by<plan_list>},
    {.name = "tiled", .serves = suits_tiles, .attempt = planned_by<plan_tiled>},
    {.name = "generic", .attempt = fallback<run_generic_forward>},
};

}  // namespace

void launch_forward(const Call& call, const GridSample& problem) {
  run_best(call, "grid_sample", kCandidates, problem);
}

}  // namespace jitops::ops::grid_sample
