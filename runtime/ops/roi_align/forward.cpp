// Chooses and launches the kernels of roi_align's forward pass.
#include "ops/roi_align/problem.hpp"
#include "ops/shared/channels_last_copy.hpp"
#include "ops/shared/pooling.hpp"

namespace jitops::ops::roi_align {
namespace {

struct PlanarConfig {
  Constant values, coordinates, rows, columns, max_taps, vector, block_threads, group, cells, resident;
};
struct ChannelsLastConfig {
  Constant values, coordinates, rows, columns, max_taps, vector, slab, block_threads, planar_output, rows_in_flight,
      resident;
};

constinit Kernel generic_forward{"roi_align/generic.cuh", "roi_align::Forward"};
constinit TunedKernel<ForwardParams, PlanarConfig> planar_forward{"roi_align/forward_planar.cuh",
                                                                  "roi_align::PlanarForward"};
constinit TunedKernel<ForwardParams, ChannelsLastConfig> channels_last_forward{"roi_align/forward_channels_last.cuh",
                                                                               "roi_align::ChannelsLastForward"};
constinit TeamKernel team_forward{"roi_align/teams.cuh", "roi_align::TeamForward"};

TeamShape team_shape(const RoiAlign& problem) {
  const int down_bits = problem.sampling_ratio == 1 ? 0 : 1;
  // The more bins a roi has, the fewer adaptive samples each has to divide.
  const int adaptive_bits = has_few_bins(problem) ? 2 : 0;
  return {down_bits, problem.sampling_ratio <= 0 ? adaptive_bits : down_bits};
}

// Two rows of a bin are in flight at once; more would cost the registers of resident blocks.
constexpr int kRowsInFlight = 2;
constexpr int kResidentThreads = 1024;
constexpr int kMostTaps = 16;

// A sample has two taps. Adaptive rois that need more than the room leave the fast path one by one.
int max_taps(const RoiAlign& problem) {
  return problem.sampling_ratio == 1 || problem.sampling_ratio == 2 ? 4 : kMostTaps;
}

bool suits_slabs(const RoiAlign& problem) {
  return 2 * problem.sampling_ratio <= kMostTaps && suits_tuned_kernels(problem);
}

// A block pools one roi in a slab of channels.
struct SlabPlan {
  Launch<ForwardParams> slabs;
  int slab_channels;
  std::optional<Teams> teams;            // for the rois that have too many taps
  std::optional<ChannelsLastCopy> copy;  // of the map, to be read in its place

  SlabPlan(auto& kernel, const auto& config, int slab, int threads, const RoiAlign& problem, GpuSize gpu)
      : slabs(kernel.with(config, {problem.rois * ceil_div(problem.channels, slab), threads})), slab_channels(slab) {
    if (problem.sampling_ratio <= 0 && widest_bin(problem) + 2 > kMostTaps && suits_teams(problem)) {
      teams = plan_teams(team_forward, problem, team_shape(problem),
                         int64_t{gpu.sms} * (kResidentThreads / kTeamBlockThreads));
    }
  }

  [[nodiscard]] bool is_offered(const Call& call) const { return are_offered(call, copy, slabs, teams); }

  void launch(const Call& call, const RoiAlign& problem) const {
    ForwardParams params{pooling_of(problem), slab_channels};
    if (copy) params.pooling.levels[0].map = view_of<4>(copy->make(call));
    if (!teams) return slabs(call, params);
    params.large_rois = static_cast<uint32_t*>(call.workspaces((1 + problem.rois) * sizeof(uint32_t))[0]);
    call.backend.zero(params.large_rois, sizeof(uint32_t));
    slabs(call, params);
    TeamParams rest = teams->params;
    rest.pooling = params.pooling;
    rest.large_rois = params.large_rois;
    teams->kernel(call, rest);
  }
};

int channel_vector(const RoiAlign& problem) { return kVectorBytes / info(problem.precision.values).bytes; }

bool has_vector_output(const RoiAlign& problem) {
  return problem.pooled.is_dense(Layout::channels_last) && problem.pooled.has_vectors(1, channel_vector(problem));
}

bool can_read_channels(const RoiAlign& problem, std::span<const Tensor> maps) {
  return common_vector_width(maps, 1, channel_vector(problem)) == channel_vector(problem) &&
         (problem.pooled.is_dense(Layout::contiguous) || has_vector_output(problem)) && suits_slabs(problem);
}

bool suits_channels_last(const RoiAlign& problem) { return can_read_channels(problem, problem.maps); }

SlabPlan plan_channels_last(const RoiAlign& problem, GpuSize gpu) {
  // A planar output is transposed in shared memory, which wants narrower slabs.
  const bool vector_output = has_vector_output(problem);
  const int lanes = vector_output ? 16 : 8;
  const int slab = lanes * channel_vector(problem);
  const int threads = 16 * lanes;
  const ChannelsLastConfig config{.values = problem.precision.values,
                                  .coordinates = problem.precision.coordinates,
                                  .rows = problem.rows,
                                  .columns = problem.columns,
                                  .max_taps = max_taps(problem),
                                  .vector = channel_vector(problem),
                                  .slab = slab,
                                  .block_threads = threads,
                                  .planar_output = !vector_output,
                                  .rows_in_flight = kRowsInFlight,
                                  .resident = kResidentThreads / threads};
  return {channels_last_forward, config, slab, threads, problem, gpu};
}

bool suits_transposed(const RoiAlign& problem) {
  const Tensor& map = problem.maps[0];
  return problem.maps.size() == 1 && map.strides[1] != 1 && ChannelsLastCopy::serves(map) &&
         can_read_channels(problem, std::array{ChannelsLastCopy::describe(map)});
}

// Where rois overlap heavily, the faster reading of a channels-last map repays the copy.
bool repays_copy(const RoiAlign& problem, GpuSize /*gpu*/) {
  return overlaps_heavily(problem) && problem.channels % kWarpSize == 0;
}

SlabPlan plan_transposed(const RoiAlign& problem, GpuSize gpu) {
  SlabPlan plan = plan_channels_last(problem, gpu);
  plan.copy = ChannelsLastCopy::plan(problem.maps[0]);
  return plan;
}

bool suits_planar(const RoiAlign& problem) {
  return common_vector_width(problem.maps, 3, 1) > 0 && suits_slabs(problem);
}

SlabPlan plan_planar(const RoiAlign& problem, GpuSize gpu) {
  // Narrower slabs repeat the work on taps, which is better than idle SMs.
  int slab = 32;
  while (slab > 8 && problem.rois * ceil_div(problem.channels, slab) < 4 * gpu.sms) slab /= 2;
  constexpr int kWidestRoi = 192;
  const int group = kVectorBytes / problem.sum_bytes();
  const int threads = problem.rows <= 8 ? 128 : 256;
  // The strip takes what shared memory the resident blocks can have, less the room of large taps.
  const int room = (8 * threads) - (max_taps(problem) > 4 && problem.sum_bytes() == 8 ? 256 : 0);
  const PlanarConfig config{.values = problem.precision.values,
                            .coordinates = problem.precision.coordinates,
                            .rows = problem.rows,
                            .columns = problem.columns,
                            .max_taps = max_taps(problem),
                            .vector = common_vector_width(problem.maps, 3, group),
                            .block_threads = threads,
                            .group = group,
                            .cells = std::min(problem.rows * kWidestRoi, room),
                            .resident = kResidentThreads / threads};
  return {planar_forward, config, slab, threads, problem, gpu};
}

// Crops of masks and images have too few channels to repay a block's taps, and bins of any size.
bool is_crop(const RoiAlign& problem, GpuSize /*gpu*/) {
  return problem.channels <= kTeamChannels && problem.sampling_ratio <= 0;
}

Teams plan_only_teams(const RoiAlign& problem, GpuSize /*gpu*/) {
  return plan_teams(team_forward, problem, team_shape(problem));
}

void run_generic_forward(const Call& call, const RoiAlign& problem) {
  run_generic<kernels::roi_align::Forward>(call, generic_forward, problem, generic_params(problem),
                                           problem.bin_items());
}

constexpr Candidate<RoiAlign> kCandidates[]{
    {.name = "teams", .serves = suits_teams, .pays = is_crop, .attempt = planned_by<plan_only_teams>},
    {.name = "transposed", .serves = suits_transposed, .pays = repays_copy, .attempt = planned_by<plan_transposed>},
    {.name = "channels_last", .serves = suits_channels_last, .attempt = planned_by<plan_channels_last>},
    {.name = "planar", .serves = suits_planar, .attempt = planned_by<plan_planar>},
    {.name = "generic", .attempt = fallback<run_generic_forward>},
};

}  // namespace

void launch_forward(const Call& call, const RoiAlign& problem) {
  pooling::check_image_indices(call, problem.boxes, problem.maps[0].sizes[0]);
  if (problem.pooled.elements() > 0) run_best(call, "roi_align", kCandidates, problem);
}

}  // namespace jitops::ops::roi_align
