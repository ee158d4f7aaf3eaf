// Chooses and launches the kernels of roi_align's forward pass.
#include "ops/roi_align/plans.hpp"
#include "ops/shared/channels_last_copy.hpp"
#include "ops/shared/roi_checks.hpp"

namespace jitops::ops::roi_align {
namespace {

using namespace kernels::roi_align;
using kernels::ceil_div;
using kernels::kWarpSize;

constinit Kernel generic_forward{"roi_align/generic.cuh", "roi_align::Forward"};
constinit Kernel planar_forward{"roi_align/forward_planar.cuh", "roi_align::PlanarForward"};
constinit Kernel channels_last_forward{"roi_align/forward_channels_last.cuh", "roi_align::ChannelsLastForward"};
constinit Kernel team_forward{"roi_align/teams.cuh", "roi_align::TeamForward"};

// Two rows of a bin are in flight at once; more would cost the registers of resident blocks.
constexpr int kRowsInFlight = 2;
constexpr int kResidentThreads = 1024;
constexpr int kMostTaps = 16;

struct Launch {
  Variant variant;
  Grid grid;
  int slab_channels;
};

std::optional<Launch> choose_forward(const RoiAlign& problem, const RoiAlignShape& shape, int processors) {
  // A sample has two taps. Adaptive rois that need more than the room leave the fast path one by one.
  const int max_taps = problem.sampling_ratio == 1 || problem.sampling_ratio == 2 ? 4 : kMostTaps;
  if (!suits_tuned_kernels(problem, shape) || 2 * problem.sampling_ratio > max_taps) return std::nullopt;
  const auto [values, coordinates] = shape.precision;

  const int channel_vector = kVectorBytes / shape.element_bytes();
  const bool planar_output = problem.pooled.is_dense(Layout::contiguous);
  const bool vector_output =
      problem.pooled.is_dense(Layout::channels_last) && problem.pooled.has_vectors(1, channel_vector);
  if (common_vector_width(problem.maps, 1, channel_vector) == channel_vector && (planar_output || vector_output)) {
    // Turning the corner in shared memory wants narrower slabs.
    const int lanes = vector_output ? 16 : 8;
    const int slab = lanes * channel_vector;
    const int threads = 16 * lanes;
    return Launch{channels_last_forward(values, coordinates, shape.rows, shape.columns, max_taps, channel_vector, slab,
                                        threads, !vector_output, kRowsInFlight, kResidentThreads / threads),
                  {shape.rois * ceil_div(shape.channels, slab), threads},
                  slab};
  }
  const int group = kVectorBytes / shape.sum_bytes();
  if (const int vector = common_vector_width(problem.maps, 3, group); vector > 0) {
    // Narrower slabs repeat the work on taps, which is better than idle processors.
    int slab = 32;
    while (slab > 8 && shape.rois * ceil_div(shape.channels, slab) < 4 * processors) slab /= 2;
    constexpr int kWidestRoi = 192;
    const int threads = shape.rows <= 8 ? 128 : 256;
    // The strip takes what shared memory the resident blocks can have, less the room of large taps.
    const int room = (8 * threads) - (max_taps > 4 && shape.sum_bytes() == 8 ? 256 : 0);
    return Launch{planar_forward(values, coordinates, shape.rows, shape.columns, max_taps, vector, threads, group,
                                 std::min(shape.rows * kWidestRoi, room), kResidentThreads / threads),
                  {shape.rois * ceil_div(shape.channels, slab), threads},
                  slab};
  }
  return std::nullopt;
}

// Whether a roi within the coarsest map, which gets the largest, can have more taps than the tuned kernels hold.
bool may_have_large_rois(const RoiAlign& problem, const RoiAlignShape& shape) {
  const Tensor& map = problem.maps.back();
  return problem.sampling_ratio <= 0 &&
         std::max(ceil_div(map.sizes[2], shape.rows), ceil_div(map.sizes[3], shape.columns)) + 2 > kMostTaps;
}

bool try_tuned_forward(const Call& call, const RoiAlign& problem, const RoiAlignShape& shape) {
  const std::optional<Launch> tuned = choose_forward(problem, shape, call.backend.processors());
  if (!tuned || !call.can_use(tuned->variant, tuned->grid)) return false;
  ForwardParams params{pooling_of(problem), tuned->slab_channels};
  std::optional<Teams> teams =
      may_have_large_rois(problem, shape) ? Teams::plan(call, team_forward, problem, shape) : std::nullopt;
  if (teams) {
    params.large_rois = static_cast<uint32_t*>(call.workspaces((1 + shape.rois) * sizeof(uint32_t))[0]);
    teams->params.large_rois = params.large_rois;
    call.backend.zero(params.large_rois, sizeof(uint32_t));
  }
  call.backend.launch(tuned->variant, tuned->grid, &params);
  if (teams) teams->launch(call, int64_t{call.backend.processors()} * (kResidentThreads / kTeamBlockThreads));
  return true;
}

// Where rois overlap heavily, the faster reading of a channels-last map repays the copy.
bool try_turning_first(const Call& call, const RoiAlign& problem, const RoiAlignShape& shape) {
  const Tensor& map = problem.maps[0];
  const bool repays = overlaps_heavily(problem) && map.strides[1] != 1 && shape.channels % kWarpSize == 0;
  if (!repays || !suits_tuned_kernels(problem, shape)) return false;
  const std::optional<Tensor> turned = copy_to_channels_last(call, map);
  if (!turned) return false;
  RoiAlign on_copy = problem;
  on_copy.maps = {&*turned, 1};
  return try_tuned_forward(call, on_copy, shape);
}

}  // namespace

void launch_forward(const Call& call, const RoiAlign& problem) {
  if (call.backend.is_cpu()) check_image_indices(problem.boxes, problem.maps[0].sizes[0]);
  if (problem.pooled.elements() == 0) return;
  const RoiAlignShape shape(problem);
  // Crops of masks and images have too few channels to repay a block's taps, and bins of any size.
  if (shape.channels <= kTeamChannels && problem.sampling_ratio <= 0) {
    if (const std::optional<Teams> teams = Teams::plan(call, team_forward, problem, shape)) return teams->launch(call);
  }
  if (try_turning_first(call, problem, shape) || try_tuned_forward(call, problem, shape)) return;
  run_generic<Forward>(call, generic_forward, shape, generic_params(problem), shape.bin_items());
}

}  // namespace jitops::ops::roi_align
