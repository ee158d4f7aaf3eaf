// Chooses and launches the kernels of roi_align's backward pass.
#include <vector>

#include "ops/roi_align/plans.hpp"
#include "ops/shared/channels_last_copy.hpp"
#include "ops/shared/gradient_sums.hpp"
#include "ops/shared/roi_checks.hpp"

namespace jitops::ops::roi_align {
namespace {

using namespace kernels::roi_align;
using kernels::ceil_div;
using kernels::kWarpSize;

constinit Kernel atomic_backward{"roi_align/generic.cuh", "roi_align::AtomicBackward"};
constinit Kernel ordered_backward{"roi_align/generic.cuh", "roi_align::OrderedBackward"};
constinit Kernel team_backward{"roi_align/teams.cuh", "roi_align::TeamBackward"};
constinit Kernel find_footprints{"roi_align/footprints.cuh", "roi_align::FindFootprints"};
constinit Kernel gather_backward{"roi_align/backward_gather.cuh", "roi_align::GatherBackward"};

// How a block of the gather covers its tile: each warp has a square patch.
struct Patches {
  int side;
  int down;
  int across;
  int columns_in_flight;
  int resident_blocks;
};

constexpr Patches kUsualPatches{4, 1, 4, 4, 4};

// Where many rois cover each pixel, smaller patches give more warps to hide the loads.
constexpr Patches kSmallPatches{2, 2, 4, 2, 4};

// Lanes are channels, and every block looks at every roi. Atomics win if either is wasteful, and for a few rois on
// a large map, which is cleared faster than it is gathered.
bool atomics_win(const RoiAlign& problem, const RoiAlignShape& shape, int64_t blocks) {
  const auto pooled = static_cast<double>(problem.pooled.elements());
  double elements = pooled;
  for (const Tensor& map : problem.maps) elements += static_cast<double>(map.elements());
  return shape.channels < kWarpSize / 2 ||
         static_cast<double>(blocks) * static_cast<double>(shape.rois) > 4 * elements || pooled * 256 < elements;
}

// Returns false, having done nothing, unless the gather suits the call.
bool try_gather(const Call& call, const RoiAlign& problem, const RoiAlignShape& shape) {
  if (!suits_tuned_kernels(problem, shape)) return false;
  const int wide = kVectorBytes / shape.sum_bytes();
  const int vector = shape.channels % wide == 0 && shape.channels > kWarpSize ? wide : 1;
  const bool planar = common_vector_width(problem.maps, 1, vector) < vector;
  const Patches patches = overlaps_heavily(problem) ? kSmallPatches : kUsualPatches;
  const int height = patches.side * patches.down;
  const int width = patches.side * patches.across;

  int64_t tiles = 0;
  for (const Tensor& map : problem.maps)
    tiles += map.sizes[0] * ceil_div(map.sizes[2], height) * ceil_div(map.sizes[3], width);
  const Grid grid{tiles * ceil_div(shape.channels, kWarpSize * vector), patches.down * patches.across * kWarpSize};
  if (!call.options.deterministic && atomics_win(problem, shape, grid.blocks)) return false;
  const auto [values, coordinates] = shape.precision;
  const Variant finding = find_footprints(coordinates);
  const Variant gathering =
      gather_backward(values, coordinates, shape.rows, shape.columns, vector, planar, patches.side, patches.side,
                      patches.down, patches.across, patches.columns_in_flight, patches.resident_blocks);
  if (!call.can_use(gathering, grid) || !call.can_use(finding)) return false;

  kernels::LoopParams<GatherParams> loop{{pooling_of(problem), nullptr, height, width}, shape.rois};
  const Tensor& grad = problem.pooled;
  if (!grad.is_dense(Layout::channels_last) || reinterpret_cast<uintptr_t>(grad.data) % kVectorBytes != 0) {
    const std::optional<Tensor> dense = copy_to_channels_last(call, grad);
    if (!dense) return false;
    loop.body.pooling.pooled = view_of<4>(*dense);
  }
  loop.body.footprints = static_cast<Footprint*>(call.workspaces(shape.rois * sizeof(Footprint))[0]);
  call.backend.launch(finding, call.backend.grid_for(shape.rois), &loop);
  call.backend.launch(gathering, grid, &loop.body);
  return true;
}

// Bands repeat some geometry, so the CPU makes only as many as its threads need.
int rows_per_band(const Call& call, const RoiAlignShape& shape, const Tensor& map) {
  if (!call.backend.is_cpu()) return 2;
  const int64_t bands = ceil_div(int64_t{call.backend.processors()}, map.sizes[0] * shape.channel_groups());
  return static_cast<int>(ceil_div(map.sizes[2], bands));
}

void scatter(const Call& call, const RoiAlign& problem, const RoiAlignShape& shape) {
  GenericParams params = generic_params(problem);
  std::vector<GradientSums> sums;
  for (const Tensor& map : problem.maps) {
    sums.emplace_back(call, map);
    params.pooling.levels[sums.size() - 1].map = view_of<4>(sums.back().tensor());
  }
  if (call.backend.is_cpu() || call.options.deterministic) {
    for (const Tensor& map : problem.maps) {
      if (map.elements() > 0) {
        params.rows_per_band = rows_per_band(call, shape, map);
        const int64_t items = map.sizes[0] * shape.channel_groups() * ceil_div(map.sizes[2], params.rows_per_band);
        run_generic<OrderedBackward>(call, ordered_backward, shape, params, items);
      }
      ++params.level;
    }
  } else if (std::optional<Teams> teams = Teams::plan(call, team_backward, problem, shape)) {
    teams->params.pooling = params.pooling;
    teams->launch(call);
  } else {
    run_generic<AtomicBackward>(call, atomic_backward, shape, params, shape.bin_items());
  }
  for (const GradientSums& level : sums) level.finish(call);
}

}  // namespace

void launch_backward(const Call& call, const RoiAlign& problem) {
  if (call.backend.is_cpu()) check_image_indices(problem.boxes, problem.maps[0].sizes[0]);
  const RoiAlignShape shape(problem);
  if (problem.pooled.elements() == 0 || !try_gather(call, problem, shape)) scatter(call, problem, shape);
}

}  // namespace jitops::ops::roi_align
