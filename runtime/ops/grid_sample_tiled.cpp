// Chooses among the variants of grid_sample's kernels in which a thread owns points.
#include <bit>

#include "ops/gradient_sums.hpp"
#include "ops/grid_sample_tiling.hpp"
#include "ops/kernel_arguments.hpp"

namespace jitops {
namespace {

using namespace kernels::grid_sample;
using kernels::ceil_div;
using kernels::Divisor;
using kernels::kQuad;

constinit Kernel tiled_forward{"grid_sample/forward_tiled.cuh", "grid_sample::TiledForward"};
constinit Kernel tiled_backward{"grid_sample/backward_tiled.cuh", "grid_sample::TiledBackward"};
constinit Kernel list_forward{"grid_sample/forward_list.cuh", "grid_sample::ListForward"};
constinit Kernel unbundle{"grid_sample/unbundle.cuh", "grid_sample::Unbundle"};

// Rows that a thread takes when it merges their atomics: three need four rows of requests, not six.
constexpr int kMergedPoints = 3;

// The most channels, up to `limit`, that divide the tensor's evenly.
int chunk_of(const Tensor& tensor, int limit) {
  for (const int chunk : {8, 4, 3, 2}) {
    if (chunk <= limit && tensor.sizes[1] % chunk == 0) return chunk;
  }
  return 1;
}

int floor_log2(int64_t value) { return std::bit_width(static_cast<uint64_t>(std::max<int64_t>(value, 1))) - 1; }

// The chunks in flight are limited by registers, of which bicubic taps and doubles take more.
int largest_chunk(const GridSample& problem, int limit) {
  return problem.rules.mode == Mode::bicubic ? std::min(limit, 2)
                                             : limit / (problem.map.dtype == Dtype::float64 ? 2 : 1);
}

// With few channels, a second point is what keeps enough loads in flight.
int points_per_thread(const GridSample& problem, int64_t most_channels) {
  return problem.sampled.sizes[1] <= most_channels && problem.rules.mode != Mode::bicubic ? 2 : 1;
}

// A grid of one row or column is a list of points, whose neighbours are unlikely to share pixels.
bool is_point_list(const GridSample& problem) {
  return std::min(problem.sampled.sizes[2], problem.sampled.sizes[3]) == 1;
}

Reads planar_reads(const Tensor& map) { return map.strides[3] == 1 ? read_rows : read_singly; }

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
                        problem.grid.vector_width(3, 2) == 2;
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
  const bool vector_map = has_channel_vectors(problem.map, vector);
  const bool vector_output = vector_map && has_channel_vectors(output, vector);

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

bool try_tiled_backward(const Call& call, const GridSample& problem) {
  const bool wants_grid = problem.grad_grid != nullptr;
  if (!suits_tiles(call, problem)) return false;
  const Tensor& grad = problem.sampled;
  const int64_t channels = grad.sizes[1];
  const Scatter scatter = choose_scatter(problem);
  const bool unbundles = scatter == scatter_bundled && !problem.grad_input->is_dense(Layout::channels_last);
  const int vector = kVectorBytes / info(widened(grad.dtype)).bytes;
  const bool channels_last = scatter != scatter_merged && has_channel_vectors(problem.map, vector);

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
  const int64_t threads = (grad.elements() / channels) << division.lane_bits;
  const int64_t wanted_layers = int64_t{call.backend.processors()} * 4096 / threads;
  const int64_t chunks_per_lane = channels / division.chunk >> division.lane_bits;
  division.layer_bits = std::min(floor_log2(std::min(wanted_layers, chunks_per_lane)), 3);

  const Tiling tiling = division.tile(grad);
  const Grid grid = grid_of(grad, tiling);
  const Variant variant = tiled_backward(
      grad.dtype, problem.grid.dtype, taps_of(problem.rules.mode), problem.rules.padding == Padding::reflection,
      division.points, division.chunk, division.chunk == channels, int{reads},
      division.chunk == vector && has_channel_vectors(grad, vector), int{scatter}, wants_grid);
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

}  // namespace jitops
