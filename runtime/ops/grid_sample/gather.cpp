// Launches grid_sample's backward pass as a gather, which kernels_src/grid_sample/inverse.cuh describes.
#include "grid_sample/gather_params.cuh"
#include "ops/grid_sample/tiling.hpp"

namespace jitops::ops::grid_sample {
namespace {

struct PointConfig {
  Constant coordinates, reflects;
};
struct SpillConfig {
  Constant values, wants_grid;
};
struct GatherConfig {
  Constant values, vector_maps, vector_grad, wants_grid;
};

constinit TunedKernel<GatherParams, PointConfig> invert{"grid_sample/inverse.cuh", "grid_sample::Invert"};
constinit TunedKernel<GatherParams, SpillConfig> spill{"grid_sample/inverse.cuh", "grid_sample::Spill"};
constinit TunedKernel<GatherParams, GatherConfig> gather{"grid_sample/backward_gather.cuh",
                                                         "grid_sample::GatherBackward"};
constinit TunedKernel<GatherParams, PointConfig> finish{"grid_sample/inverse.cuh", "grid_sample::GridFromProducts"};

// Whether one stride leads through all the places of an image.
bool has_flat_images(const Tensor& images) {
  return images.sizes[2] == 1 || images.strides[2] == images.sizes[3] * images.strides[3];
}

int64_t cells_of(const Tensor& map) { return map.sizes[0] * (map.sizes[2] + 1) * (map.sizes[3] + 1); }

bool has_vector_maps(const GridSample& problem) {
  const int vector = kVectorBytes / info(problem.map.dtype).bytes;
  return problem.map.has_vectors(1, vector) && problem.grad_input->has_vectors(1, vector);
}

bool suits_gather(const GridSample& problem) {
  const Tensor& map = problem.map;
  return problem.grad_input != nullptr && problem.rules.mode == Mode::bilinear && map.dtype != Dtype::float64 &&
         map.sizes[1] % kGatherChunk == 0 && has_flat_images(problem.sampled) && suits_tiles(problem) &&
         map.sizes[1] >= kGatherChunk << gather_sharer_bits(has_vector_maps(problem)) &&
         problem.sampled.places() <= map.places() * (kCellSlots / 2) &&
         fits_in_32_bits(cells_of(map) * kCorners * kCellSlots);
}

// Atomics are as fast while their sums stay in the cache, and do better where points crowd into a few cells.
// Very few points do not repay a visit to every pixel.
bool repays_lists(const GridSample& problem, GpuSize gpu) {
  const Tensor& map = problem.map;
  return map.elements() * int64_t{sizeof(float)} > gpu.cache_bytes && map.places() >= int64_t{gpu.sms} * kTileThreads &&
         64 * problem.sampled.places() >= map.places();
}

Inverse make_inverse(const Call& call, const GridSample& problem) {
  const Tensor& map = problem.map;
  const int64_t cells = cells_of(map);
  const int64_t points = problem.sampled.places();
  const int64_t most_full_cells = points / (kCellSlots + 1);
  const size_t cleared = sizeof(SpillTotals) + (cells * sizeof(uint32_t));
  const auto [totals, slots, spills, sums, products] =
      call.workspaces(cleared, cells * (kCellSlots + 1) * sizeof(Listed), points * sizeof(Listed),
                      most_full_cells * kCorners * map.sizes[1] * sizeof(float), points * kCorners * sizeof(float));
  call.backend.zero(totals, cleared);
  return {.totals = static_cast<SpillTotals*>(totals),
          .counts = reinterpret_cast<uint32_t*>(static_cast<SpillTotals*>(totals) + 1),
          .slots = static_cast<Listed*>(slots),
          .spills = static_cast<Listed*>(spills),
          .sums = static_cast<float*>(sums),
          .products = static_cast<float*>(products),
          .cells = static_cast<uint32_t>(cells),
          .points_per_image = static_cast<uint32_t>(points / map.sizes[0]),
          .channels = static_cast<int>(map.sizes[1]),
          .cells_across = Divisor::of(map.sizes[3] + 1),
          .cells_down = Divisor::of(map.sizes[2] + 1)};
}

struct GatherPlan {
  Tiling point_tiling, pixel_tiling;
  Launch<GatherParams> inverting, spilling, gathering;
  std::optional<Launch<GatherParams>> finishing;

  [[nodiscard]] bool is_offered(const Call& call) const {
    return are_offered(call, gathering, inverting, spilling, finishing);
  }

  void launch(const Call& call, const GridSample& problem) const {
    GatherParams params{tiled_params(problem, point_tiling), pixel_tiling, make_inverse(call, problem)};
    params.sums = view_of<4>(*problem.grad_input);
    inverting(call, params);
    spilling(call, params);
    gathering(call, params);
    if (finishing) (*finishing)(call, params);
  }
};

GatherPlan plan_gather(const GridSample& problem, GpuSize gpu) {
  const Tensor& grad = problem.sampled;
  const bool wants_grid = problem.grad_grid != nullptr;
  const bool vector_maps = has_vector_maps(problem);
  Division division{.chunk = kGatherChunk, .column_bits = vector_maps ? 3 : 5, .slab_channels = grad.sizes[1]};
  (vector_maps ? division.lane_bits : division.layer_bits) = gather_sharer_bits(vector_maps);
  const Tiling pixels = division.tile(*problem.grad_input);
  const Tiling points = Division{.slab_channels = grad.sizes[1]}.tile(grad);

  const PointConfig by_point{.coordinates = problem.grid.dtype,
                             .reflects = problem.rules.padding == Padding::reflection};
  const GatherConfig by_pixel{.values = grad.dtype,
                              .vector_maps = vector_maps,
                              .vector_grad = vector_maps && grad.has_vectors(1, kVectorBytes / info(grad.dtype).bytes),
                              .wants_grid = wants_grid};
  return {points,
          pixels,
          invert.with(by_point, grid_of(grad, points)),
          spill.with({.values = grad.dtype, .wants_grid = wants_grid}, {int64_t{gpu.sms} * 6, kTileThreads}),
          gather.with(by_pixel, grid_of(*problem.grad_input, pixels)),
          wants_grid ? std::optional(finish.with(by_point, grid_of(grad, points))) : std::nullopt};
}

}  // namespace

constexpr Candidate<GridSample> kGather{
    .name = "gather", .serves = suits_gather, .pays = repays_lists, .attempt = planned_by<plan_gather>};

}  // namespace jitops::ops::grid_sample
