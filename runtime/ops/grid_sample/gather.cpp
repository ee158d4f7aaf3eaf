// Launches grid_sample's backward pass as a gather, which kernels_src/grid_sample/inverse.cuh describes.
#include "dispatch/kernel_arguments.hpp"
#include "grid_sample/gather_params.cuh"
#include "ops/grid_sample/tiling.hpp"

namespace jitops::ops::grid_sample {
namespace {

using namespace kernels::grid_sample;

constinit Kernel invert{"grid_sample/inverse.cuh", "grid_sample::Invert"};
constinit Kernel spill{"grid_sample/inverse.cuh", "grid_sample::Spill"};
constinit Kernel gather{"grid_sample/backward_gather.cuh", "grid_sample::GatherBackward"};
constinit Kernel grid_from_products{"grid_sample/inverse.cuh", "grid_sample::GridFromProducts"};

// Whether one stride leads through all the places of an image.
bool has_flat_images(const Tensor& images) {
  return images.sizes[2] == 1 || images.strides[2] == images.sizes[3] * images.strides[3];
}

int64_t cells_of(const Tensor& map) { return map.sizes[0] * (map.sizes[2] + 1) * (map.sizes[3] + 1); }

bool can_gather(const GridSample& problem) {
  const Tensor& map = problem.map;
  const bool fits_lists =
      problem.sampled.places() <= map.places() * (kCellSlots / 2) && cells_of(map) * kCorners * kCellSlots < kMaxBlocks;
  return problem.grad_input != nullptr && problem.rules.mode == Mode::bilinear && map.dtype != Dtype::float64 &&
         map.sizes[1] % kGatherChunk == 0 && has_flat_images(problem.sampled) && fits_lists;
}

// Atomics are as fast while their sums stay in the cache, and do better where points crowd into a few cells.
bool repays_lists(const GridSample& problem, const Backend& backend, int sharer_bits) {
  const Tensor& map = problem.map;
  return map.elements() * int64_t{sizeof(float)} > backend.cache_bytes() &&
         map.sizes[1] >= kGatherChunk << sharer_bits && map.places() >= int64_t{backend.processors()} * kTileThreads &&
         is_well_covered(problem);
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
          .cells_across = kernels::Divisor::of(map.sizes[3] + 1),
          .cells_down = kernels::Divisor::of(map.sizes[2] + 1)};
}

}  // namespace

bool try_gather_backward(const Call& call, const GridSample& problem) {
  if (!suits_tiles(call, problem) || !can_gather(problem)) return false;
  const Tensor& grad = problem.sampled;
  const Tensor& gradient = *problem.grad_input;
  const int64_t channels = grad.sizes[1];
  const bool wants_grid = problem.grad_grid != nullptr;
  const int vector = kVectorBytes / info(grad.dtype).bytes;
  const bool vector_maps = problem.map.has_vectors(1, vector) && gradient.has_vectors(1, vector);
  const bool vector_grad = vector_maps && grad.has_vectors(1, vector);

  const int sharer_bits = gather_sharer_bits(vector_maps);
  if (!repays_lists(problem, call.backend, sharer_bits)) return false;
  Division division{.chunk = kGatherChunk, .column_bits = vector_maps ? 3 : 5, .slab_channels = channels};
  (vector_maps ? division.lane_bits : division.layer_bits) = sharer_bits;

  const bool reflects = problem.rules.padding == Padding::reflection;
  const Variant inverting = invert(problem.grid.dtype, reflects);
  const Variant spilling = spill(grad.dtype, wants_grid);
  const Variant gathering = gather(grad.dtype, vector_maps, vector_grad, wants_grid);
  const Variant finishing = grid_from_products(problem.grid.dtype, reflects);
  if (!call.can_use(gathering) || !call.can_use(inverting) || !call.can_use(spilling)) return false;
  if (wants_grid && !call.can_use(finishing)) return false;

  GatherParams params{tiled_params(problem, Division{.slab_channels = channels}.tile(grad)), division.tile(gradient),
                      make_inverse(call, problem)};
  params.sums = view_of<4>(gradient);
  const Grid over_points = grid_of(grad, params.tiling);
  call.backend.launch(inverting, over_points, &params);
  call.backend.launch(spilling, {int64_t{call.backend.processors()} * 6, kTileThreads}, &params);
  call.backend.launch(gathering, grid_of(gradient, params.pixel_tiling), &params);
  if (wants_grid) call.backend.launch(finishing, over_points, &params);
  return true;
}

}  // namespace jitops::ops::grid_sample
