// Chooses and launches the kernels of roi_align's backward pass.
#include <vector>

#include "ops/roi_align/problem.hpp"
#include "ops/shared/channels_last_copy.hpp"
#include "ops/shared/gradient_sums.hpp"
#include "ops/shared/pooling.hpp"

namespace jitops::ops::roi_align {
namespace {

struct GatherConfig {
  Constant values, coordinates, rows, columns, vector, planar_output, patch_height, patch_width, warps_down,
      warps_across, columns_in_flight, resident;
};

constinit Kernel atomic_backward{"roi_align/generic.cuh", "roi_align::AtomicBackward"};
constinit Kernel ordered_backward{"roi_align/generic.cuh", "roi_align::OrderedBackward"};
constinit TeamKernel team_backward{"roi_align/teams.cuh", "roi_align::TeamBackward"};
constinit TunedKernel<kernels::LoopParams<GatherParams>> find_footprints{"roi_align/footprints.cuh",
                                                                         "roi_align::FindFootprints"};
constinit TunedKernel<GatherParams, GatherConfig> gather_backward{"roi_align/backward_gather.cuh",
                                                                  "roi_align::GatherBackward"};

bool is_readable_as_vectors(const Tensor& grad) { return grad.is_dense(Layout::channels_last) && grad.is_aligned(); }

bool suits_gather(const RoiAlign& problem) {
  return suits_tuned_kernels(problem) && ChannelsLastCopy::serves(problem.pooled);
}

// How the gather divides the maps. A block has a tile, and each of its warps a square patch of that.
struct Tiles {
  static constexpr int kHeight = 4;
  static constexpr int kWarpsAcross = 4;
  int side = 4;  // of a patch
  int vector;    // the channels of a lane

  // Smaller patches give more warps to hide the loads, where many rois cover each pixel or the maps are small.
  Tiles(const RoiAlign& problem, GpuSize gpu) : vector(kVectorBytes / problem.sum_bytes()) {
    if (problem.channels % vector != 0 || problem.channels <= kWarpSize) vector = 1;
    if (overlaps_heavily(problem) || blocks(problem) <= int64_t{8} * gpu.sms) side = 2;
  }

  [[nodiscard]] int width() const { return side * kWarpsAcross; }

  [[nodiscard]] int64_t blocks(const RoiAlign& problem) const {
    int64_t tiles = 0;
    for (const Tensor& map : problem.maps)
      tiles += map.sizes[0] * ceil_div(map.sizes[2], kHeight) * ceil_div(map.sizes[3], width());
    return tiles * ceil_div(problem.channels, kWarpSize * vector);
  }
};

// So few are added in less time than the gather's three kernels take to start.
bool has_few_samples(const RoiAlign& problem, GpuSize gpu) {
  const int64_t along_bin = problem.sampling_ratio > 0 ? problem.sampling_ratio : widest_bin(problem);
  return along_bin <= 8 && problem.rois * problem.channels <= int64_t{20} * gpu.sms;
}

// Lanes are channels, and every block looks at every roi. Atomics win if either is wasteful, and for a few rois on
// a large map, which is cleared faster than it is gathered.
bool beats_atomics(const RoiAlign& problem, GpuSize gpu) {
  if (problem.ordered) return true;
  if (has_few_samples(problem, gpu)) return false;
  const auto pooled = static_cast<double>(problem.pooled.elements());
  double elements = pooled;
  for (const Tensor& map : problem.maps) elements += static_cast<double>(map.elements());
  const double looks = static_cast<double>(Tiles(problem, gpu).blocks(problem)) * static_cast<double>(problem.rois);
  return problem.channels >= kWarpSize / 2 && looks <= 4 * elements && pooled * 256 >= elements;
}

struct GatherPlan {
  Tiles tiles;
  std::optional<ChannelsLastCopy> copy;  // of the output's gradient
  Launch<kernels::LoopParams<GatherParams>> finding;
  Launch<GatherParams> gathering;

  [[nodiscard]] bool is_offered(const Call& call) const { return are_offered(call, gathering, finding, copy); }

  void launch(const Call& call, const RoiAlign& problem) const {
    kernels::LoopParams<GatherParams> loop{{pooling_of(problem), nullptr, Tiles::kHeight, tiles.width()}, problem.rois};
    if (copy) loop.body.pooling.pooled = view_of<4>(copy->make(call));
    loop.body.footprints = static_cast<Footprint*>(call.workspaces(problem.rois * sizeof(Footprint))[0]);
    finding(call, loop);
    gathering(call, loop.body);
  }
};

GatherPlan plan_gather(const RoiAlign& problem, GpuSize gpu) {
  const Tiles tiles(problem, gpu);
  const int warps_down = Tiles::kHeight / tiles.side;
  const GatherConfig config{.values = problem.precision.values,
                            .coordinates = problem.precision.coordinates,
                            .rows = problem.rows,
                            .columns = problem.columns,
                            .vector = tiles.vector,
                            .planar_output = common_vector_width(problem.maps, 1, tiles.vector) < tiles.vector,
                            .patch_height = tiles.side,
                            .patch_width = tiles.side,
                            .warps_down = warps_down,
                            .warps_across = Tiles::kWarpsAcross,
                            .columns_in_flight = tiles.side,
                            .resident = 4};
  const Grid by_roi{ceil_div(problem.rois, kernels::kLoopThreads), kernels::kLoopThreads};
  return {tiles,
          is_readable_as_vectors(problem.pooled) ? std::nullopt : std::optional(ChannelsLastCopy::plan(problem.pooled)),
          find_footprints.with({.coordinates = problem.precision.coordinates}, by_roi),
          gather_backward.with(config, {tiles.blocks(problem), warps_down * Tiles::kWarpsAcross * kWarpSize})};
}

// Calls add(params), whose maps are then zeroed sums, and rounds those into the gradients.
template <class Params, class Add>
void add_up(const Call& call, const RoiAlign& problem, Params params, const Add& add) {
  std::vector<GradientSums> sums;
  for (const Tensor& map : problem.maps) {
    sums.emplace_back(call, map);
    params.pooling.levels[sums.size() - 1].map = view_of<4>(sums.back().tensor());
  }
  add(params);
  for (const GradientSums& level : sums) level.finish(call);
}

bool suits_scatter(const RoiAlign& problem) {
  return !problem.ordered && has_few_bins(problem) && suits_teams(problem);
}

struct ScatterPlan : Teams {
  void launch(const Call& call, const RoiAlign& problem) const {
    add_up(call, problem, params, [&](const TeamParams& completed) { kernel(call, completed); });
  }
};

// A lane merges the taps of its samples, which spares atomics. So a bin is divided only if it is likely to be wide, or
// if the GPU would be idle.
TeamShape team_shape(const RoiAlign& problem, GpuSize gpu) {
  const int64_t teams_per_sm = team_count(problem) / gpu.sms;
  if (problem.sampling_ratio == 1 || (problem.columns > 8 && teams_per_sm >= 256)) return {0, 0};
  return {.down_bits = teams_per_sm < kWarpSize ? 1 : 0, .across_bits = problem.sampling_ratio <= 0 ? 2 : 1};
}

ScatterPlan plan_scatter(const RoiAlign& problem, GpuSize gpu) {
  return {plan_teams(team_backward, problem, team_shape(problem, gpu))};
}

// Bands repeat some geometry, so the CPU makes only as many as its threads need.
int rows_per_band(const Call& call, const RoiAlign& problem, const Tensor& map) {
  if (!call.backend.is_cpu()) return 2;
  const int64_t bands = ceil_div(int64_t{call.backend.processors()}, map.sizes[0] * problem.channel_groups());
  return static_cast<int>(ceil_div(map.sizes[2], bands));
}

void run_generic_backward(const Call& call, const RoiAlign& problem) {
  add_up(call, problem, generic_params(problem), [&](GenericParams& params) {
    if (!problem.ordered)
      return run_generic<AtomicBackward>(call, atomic_backward, problem, params, problem.bin_items());
    for (const Tensor& map : problem.maps) {
      if (map.elements() > 0) {
        params.rows_per_band = rows_per_band(call, problem, map);
        const int64_t items = map.sizes[0] * problem.channel_groups() * ceil_div(map.sizes[2], params.rows_per_band);
        run_generic<OrderedBackward>(call, ordered_backward, problem, params, items);
      }
      ++params.level;
    }
  });
}

constexpr Candidate<RoiAlign> kCandidates[]{
    {.name = "gather", .serves = suits_gather, .pays = beats_atomics, .attempt = planned_by<plan_gather>},
    {.name = "teams", .serves = suits_scatter, .attempt = planned_by<plan_scatter>},
    {.name = "generic", .attempt = fallback<run_generic_backward>},
};

}  // namespace

void launch_backward(const Call& call, const RoiAlign& problem) {
  pooling::check_image_indices(call, problem.boxes, problem.maps[0].sizes[0]);
  run_best(call, "roi_align backward", kCandidates, problem);
}

}  // namespace jitops::ops::roi_align
