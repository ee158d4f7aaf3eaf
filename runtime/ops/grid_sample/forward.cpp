// Chooses and launches the tuned kernels of grid_sample's forward pass.
#include "ops/grid_sample/tiling.hpp"
#include "ops/shared/channels_last_copy.hpp"

namespace jitops::ops::grid_sample {
namespace {

struct ListConfig {
  Constant values, coordinates, reads;
};
struct FlatConfig {
  Constant values, coordinates, paired, points;
};
struct TiledConfig {
  Constant values, coordinates, taps, reflects, points, chunk, one_chunk, reads, vector_output;
};

constinit TunedKernel<ListParams, ListConfig> list_forward{"grid_sample/forward_list.cuh", "grid_sample::ListForward"};
constinit TunedKernel<FlatParams, FlatConfig> flat_forward{"grid_sample/forward_flat.cuh", "grid_sample::FlatForward"};
constinit TunedKernel<TiledParams, TiledConfig> tiled_forward{"grid_sample/forward_tiled.cuh",
                                                              "grid_sample::TiledForward"};

constexpr int64_t kListPass = int64_t{kListPoints} * kListThreads;

// Whether a kernel can take the points as one list through the whole batch.
bool is_plain_list(const GridSample& problem) {
  const Tensor& output = problem.sampled;
  const bool is_plain = problem.rules.mode == Mode::bilinear && problem.rules.padding != Padding::reflection &&
                        std::max(output.dtype, problem.grid.dtype) != Dtype::float64;
  return is_plain && output.is_dense(Layout::contiguous) && problem.grid.is_dense(Layout::contiguous) &&
         problem.grid.has_vectors(3, 2) && suits_tiles(problem) && fits_in_32_bits(output.places(), {.headroom = 2});
}

bool suits_list(const GridSample& problem) {
  const Tensor& output = problem.sampled;
  return output.sizes[1] == 1 && is_point_list(problem) && output.sizes[2] * output.sizes[3] >= kListPass &&
         is_plain_list(problem);
}

// The points must fill the GPU, and a map must fit in an SM's L1 cache, which is a little larger than its shared
// memory.
bool stays_in_l1(const GridSample& problem, GpuSize gpu) {
  const Tensor& map = problem.map;
  return problem.sampled.elements() >= kListPass * gpu.sms && 2 * map.bytes() <= 3 * gpu.shared_bytes * map.sizes[0];
}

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

OneLaunch<TiledParams> plan_tiled(const GridSample& problem, GpuSize gpu) {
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
    // A small call's time is that of one thread, which waits for each of its channels' loads.
    const bool is_small = output.elements() < int64_t{gpu.sms} << 14;
    division.chunk = chunk_of(output, largest_chunk(problem, is_small ? 4 : 8));
    division.slab_channels = next_multiple(is_small ? 3 : 16, division.chunk);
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

bool suits_flat(const GridSample& problem) { return problem.map.strides[3] == 1 && is_plain_list(problem); }

// A grid of the map's own size is a warp as a rule, whose rows share pixels with the next. With few channels, tiles do
// as well on any grid that fills them.
bool is_no_warp(const GridSample& problem, GpuSize /*gpu*/) {
  const Tensor& output = problem.sampled;
  const bool is_resized = output.sizes[2] != problem.map.sizes[2] || output.sizes[3] != problem.map.sizes[3];
  return output.sizes[1] < 4 ? has_small_grids(problem) : is_resized && output.sizes[1] >= 32;
}

OneLaunch<FlatParams> plan_flat(const GridSample& problem, GpuSize gpu) {
  const Tensor& output = problem.sampled;
  const int64_t points = output.places();
  const bool paired = output.sizes[1] >= 4;
  // On a map hardly larger than its grid, instructions limit a full GPU, and two points share some of theirs.
  const bool is_bound_by_instructions = problem.map.bytes() <= 8 * points && points >= int64_t{gpu.sms} << 13;
  const int per_thread = !paired && is_bound_by_instructions ? 2 : 1;
  const FlatConfig config{
      .values = output.dtype, .coordinates = problem.grid.dtype, .paired = paired, .points = per_thread};
  const Grid grid{ceil_div(points, flat_threads(paired) * per_thread), flat_threads(paired),
                  ceil_div(output.sizes[1], kFlatSlab)};
  return {flat_forward.with(config, grid),
          {view_of<4>(problem.map), problem.grid.data, output.data, problem.rules, static_cast<uint32_t>(points),
           Divisor::of(points / output.sizes[0])}};
}

bool suits_copy(const GridSample& problem) {
  const int vector = kVectorBytes / info(problem.map.dtype).bytes;
  return problem.map.sizes[1] % vector == 0 && !problem.map.has_vectors(1, vector) && suits_tiles(problem) &&
         ChannelsLastCopy::serves(problem.map) &&
         suits_tiles({ChannelsLastCopy::describe(problem.map), problem.grid, problem.sampled, nullptr, problem.rules});
}

// In the copy a tap's channels share a cache line, however the points are scattered.
bool repays_copy(const GridSample& problem, GpuSize gpu) {
  return is_point_list(problem) && problem.map.sizes[1] >= 16 && problem.sampled.places() >= problem.map.places() &&
         problem.sampled.elements() >= int64_t{gpu.sms} << 15;
}

struct CopyPlan {
  ChannelsLastCopy copy;
  OneLaunch<TiledParams> sampling;

  [[nodiscard]] bool is_offered(const Call& call) const { return are_offered(call, copy, sampling); }

  void launch(const Call& call, const GridSample& /*problem*/) const {
    TiledParams params = sampling.params;
    params.map.data = copy.make(call).data;
    sampling.kernel(call, params);
  }
};

CopyPlan plan_copy(const GridSample& problem, GpuSize gpu) {
  const auto copy = ChannelsLastCopy::plan(problem.map);
  return {copy, plan_tiled({copy.dense, problem.grid, problem.sampled, nullptr, problem.rules}, gpu)};
}

constexpr Candidate<GridSample> kCandidates[]{
    {.name = "list", .serves = suits_list, .pays = stays_in_l1, .attempt = planned_by<plan_list>},
    {.name = "channels-last copy", .serves = suits_copy, .pays = repays_copy, .attempt = planned_by<plan_copy>},
    {.name = "flat", .serves = suits_flat, .pays = is_no_warp, .attempt = planned_by<plan_flat>},
    {.name = "tiled", .serves = suits_tiles, .attempt = planned_by<plan_tiled>},
    {.name = "generic", .attempt = fallback<run_generic_forward>},
};

}  // namespace

void launch_forward(const Call& call, const GridSample& problem) {
  run_best(call, "grid_sample", kCandidates, problem);
}

}  // namespace jitops::ops::grid_sample
