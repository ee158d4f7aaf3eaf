// Chooses the kernels of grid_sample's backward pass, and plans the scatter: a thread owns points, and adds atomically.
#include "ops/grid_sample/tiling.hpp"
#include "ops/shared/gradient_sums.hpp"

namespace jitops::ops::grid_sample {
namespace {

using kernels::kQuad;

struct ScatterConfig {
  Constant values, coordinates, taps, reflects, points, chunk, one_chunk, reads, vector_grad, scatter, wants_grid;
};

constinit TunedKernel<TiledParams, ScatterConfig> tiled_backward{"grid_sample/backward_tiled.cuh",
                                                                 "grid_sample::TiledBackward"};
constinit TunedKernel<UnbundleParams> unbundle{"grid_sample/unbundle.cuh", "grid_sample::Unbundle"};

// Rows that a thread takes when it merges their atomics: three need four rows of requests, not six.
constexpr int kMergedPoints = 3;

Scatter choose_scatter(const GridSample& problem) {
  if (problem.grad_input == nullptr) return no_scatter;
  const Tensor& gradient = *problem.grad_input;
  const bool planar = gradient.is_dense(Layout::contiguous);
  const bool quads = gradient.dtype != Dtype::float64 && gradient.is_aligned();
  if (quads && gradient.is_dense(Layout::channels_last) && gradient.sizes[1] % kQuad == 0) return scatter_bundled;
  if (quads && planar && gradient.sizes[1] % kBundle == 0 && is_well_covered(problem)) return scatter_bundled;
  if (!planar || problem.rules.mode != Mode::bilinear) return scatter_singly;
  if (!is_point_list(problem)) return scatter_merged;
  return quads && gradient.sizes[3] % kQuad == 0 ? scatter_runs : scatter_singly;
}

struct ScatterPlan {
  Scatter scatter;
  Tiling tiling;
  Launch<TiledParams> scattering;
  std::optional<Launch<UnbundleParams>> unbundling;  // if a planar gradient is first summed in bundles of channels

  [[nodiscard]] bool is_offered(const Call& call) const { return are_offered(call, scattering, unbundling); }

  void launch(const Call& call, const GridSample& problem) const {
    TiledParams params = tiled_params(problem, tiling);
    if (scatter == no_scatter) return scattering(call, params);
    const Tensor& gradient = *problem.grad_input;
    if (unbundling) {
      const auto [images, channels, height, width] = view_of<4>(gradient).size;
      const size_t bytes = gradient.elements() * sizeof(float);
      params.sums = {call.workspaces(bytes)[0],
                     {images, channels, height, width},
                     {channels * height * width, kBundle * height * width, kBundle * width, kBundle}};
      call.backend.zero(params.sums.data, bytes);
      scattering(call, params);
      return (*unbundling)(call, {params.sums.data, gradient.data, static_cast<int>(height * width)});
    }
    const GradientSums sums(call, gradient);
    params.sums = view_of<4>(sums.tensor());
    if (scatter == scatter_bundled) params.sums.stride[1] = kBundle;
    scattering(call, params);
    sums.finish(call);
  }
};

ScatterPlan plan_scatter(const GridSample& problem, GpuSize gpu) {
  const bool wants_grid = problem.grad_grid != nullptr;
  const Tensor& grad = problem.sampled;
  const int64_t channels = grad.sizes[1];
  const Scatter scatter = choose_scatter(problem);
  const bool unbundles = scatter == scatter_bundled && !problem.grad_input->is_dense(Layout::channels_last);
  const int vector = kVectorBytes / info(widened(grad.dtype)).bytes;
  const bool channels_last = scatter != scatter_merged && problem.map.has_vectors(1, vector);

  Division division{.points = points_per_thread(problem, scatter == no_scatter ? 3 : 1), .slab_channels = channels};
  division.chunk = scatter == scatter_bundled || channels_last ? vector : chunk_of(grad, largest_chunk(problem, 4));
  if (scatter == scatter_merged) division.points = kMergedPoints;
  Reads reads = channels_last ? read_channels : planar_reads(problem.map);
  if (!wants_grid) reads = read_singly;

  if (unbundles) {
    division.lane_bits = floor_log2(kBundle / kQuad);
    division.column_bits = 4;
  } else if (scatter == scatter_bundled || channels_last) {
    division.lane_bits = std::min(floor_log2(channels / vector), 3);
    division.column_bits = 3;
  }
  // Few points cannot fill the GPU unless more threads share each. A layer is never less than a warp.
  const int64_t threads = grad.places() << division.lane_bits;
  const int64_t wanted_layers = int64_t{gpu.sms} * 4096 / threads;
  const int64_t chunks_per_lane = channels / division.chunk >> division.lane_bits;
  division.layer_bits = std::min(floor_log2(std::min(wanted_layers, chunks_per_lane)), 3);

  const Tiling tiling = division.tile(grad);
  const ScatterConfig config{.values = grad.dtype,
                             .coordinates = problem.grid.dtype,
                             .taps = taps_of(problem.rules.mode),
                             .reflects = problem.rules.padding == Padding::reflection,
                             .points = division.points,
                             .chunk = division.chunk,
                             .one_chunk = division.chunk == channels,
                             .reads = reads,
                             .vector_grad = division.chunk == vector && grad.has_vectors(1, vector),
                             .scatter = scatter,
                             .wants_grid = wants_grid};
  const int64_t bundle_tiles =
      grad.sizes[0] * (channels / kBundle) * ceil_div(problem.map.sizes[2] * problem.map.sizes[3], kTileThreads);
  return {scatter, tiling, tiled_backward.with(config, grid_of(grad, tiling)),
          unbundles ? std::optional(unbundle.with({grad.dtype}, {bundle_tiles, kTileThreads})) : std::nullopt};
}

constexpr Candidate<GridSample> kScatters[]{
    {.name = "scatter", .serves = suits_tiles, .attempt = planned_by<plan_scatter>},
    {.name = "generic", .attempt = fallback<run_generic_backward>},
};

}  // namespace

void launch_scatter(const Call& call, const GridSample& problem) {
  run_best(call, "grid_sample backward, the grid alone", kScatters, problem);
}

void launch_backward(const Call& call, const GridSample& problem) {
  const Candidate<GridSample> candidates[]{kGather, kWindows, kScatters[0], kScatters[1]};
  run_best(call, "grid_sample backward", candidates, problem);
}

}  // namespace jitops::ops::grid_sample
