// Chooses and launches grid_sample's backward kernel, in which a thread owns points and adds atomically.
#include "dispatch/kernel_arguments.hpp"
#include "ops/grid_sample/tiling.hpp"
#include "ops/shared/gradient_sums.hpp"

namespace jitops::ops::grid_sample {
namespace {

using namespace kernels::grid_sample;
using kernels::ceil_div;
using kernels::kQuad;

constinit Kernel tiled_backward{"grid_sample/backward_tiled.cuh", "grid_sample::TiledBackward"};
constinit Kernel unbundle{"grid_sample/unbundle.cuh", "grid_sample::Unbundle"};

// Rows that a thread takes when it merges their atomics: three need four rows of requests, not six.
constexpr int kMergedPoints = 3;

Scatter choose_scatter(const GridSample& problem) {
  if (problem.grad_input == nullptr) return no_scatter;
  const Tensor& gradient = *problem.grad_input;
  const bool planar = gradient.is_dense(Layout::contiguous);
  const bool quads = gradient.dtype != Dtype::float64 && reinterpret_cast<uintptr_t>(gradient.data) % kVectorBytes == 0;
  if (quads && gradient.is_dense(Layout::channels_last) && gradient.sizes[1] % kQuad == 0) return scatter_bundled;
  if (quads && planar && gradient.sizes[1] % kBundle == 0 && is_well_covered(problem)) return scatter_bundled;
  if (!planar || problem.rules.mode != Mode::bilinear) return scatter_singly;
  if (!is_point_list(problem)) return scatter_merged;
  return quads && gradient.sizes[3] % kQuad == 0 ? scatter_runs : scatter_singly;
}

void scatter_through_bundles(const Call& call, const Tensor& gradient, const Variant& variant, Grid grid,
                             TiledParams params) {
  const int64_t plane = gradient.sizes[2] * gradient.sizes[3];
  const size_t bytes = gradient.elements() * sizeof(float);
  params.sums = view_of<4>(gradient);
  params.sums.data = call.workspaces(bytes)[0];
  params.sums.stride[0] = gradient.sizes[1] * plane;
  params.sums.stride[1] = kBundle * plane;
  params.sums.stride[2] = kBundle * gradient.sizes[3];
  params.sums.stride[3] = kBundle;
  call.backend.zero(params.sums.data, bytes);
  call.backend.launch(variant, grid, &params);
  const UnbundleParams copy{params.sums.data, gradient.data, static_cast<int>(plane)};
  const int64_t blocks = gradient.sizes[0] * (gradient.sizes[1] / kBundle) * ceil_div(plane, kTileThreads);
  call.backend.launch(unbundle(gradient.dtype), {blocks, kTileThreads}, &copy);
}

}  // namespace

bool try_tiled_backward(const Call& call, const GridSample& problem) {
  const bool wants_grid = problem.grad_grid != nullptr;
  if (!suits_tiles(call, problem)) return false;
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
  const int64_t wanted_layers = int64_t{call.backend.processors()} * 4096 / threads;
  const int64_t chunks_per_lane = channels / division.chunk >> division.lane_bits;
  division.layer_bits = std::min(floor_log2(std::min(wanted_layers, chunks_per_lane)), 3);

  const Tiling tiling = division.tile(grad);
  const Grid grid = grid_of(grad, tiling);
  const Variant variant = tiled_backward(
      grad.dtype, problem.grid.dtype, taps_of(problem.rules.mode), problem.rules.padding == Padding::reflection,
      division.points, division.chunk, division.chunk == channels, int{reads},
      division.chunk == vector && grad.has_vectors(1, vector), int{scatter}, wants_grid);
  if (!call.can_use(variant, grid) || (unbundles && !call.can_use(unbundle(grad.dtype)))) return false;
  TiledParams params = tiled_params(problem, tiling);
  if (scatter == no_scatter) {
    call.backend.launch(variant, grid, &params);
  } else if (unbundles) {
    scatter_through_bundles(call, *problem.grad_input, variant, grid, params);
  } else {
    const GradientSums sums(call, *problem.grad_input);
    params.sums = view_of<4>(sums.tensor());
    if (scatter == scatter_bundled) params.sums.stride[1] = kBundle;
    call.backend.launch(variant, grid, &params);
    sums.finish(call);
  }
  return true;
}

}  // namespace jitops::ops::grid_sample
