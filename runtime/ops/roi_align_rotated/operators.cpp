#include "ops/shared/channels_last_copy.hpp"
#include "ops/shared/pooling.hpp"
#include "roi_align_rotated/generic.cuh"
#include "roi_align_rotated/params.cuh"

namespace jitops::ops::roi_align_rotated {
namespace {

using namespace kernels::roi_align_rotated;

struct SlabConfig {
  Constant values, coordinates, packed_map, packed_pooled;
};
struct GatherConfig {
  Constant values, packed_map;
};

constinit Kernel generic_forward{"roi_align_rotated/generic.cuh", "roi_align_rotated::Forward"};
constinit Kernel generic_backward{"roi_align_rotated/generic.cuh", "roi_align_rotated::Backward"};
constinit TunedKernel<Problem> direct_forward{"roi_align_rotated/direct.cuh", "roi_align_rotated::DirectForward"};
constinit TunedKernel<Problem, SlabConfig> staged_forward{"roi_align_rotated/forward.cuh",
                                                          "roi_align_rotated::StagedForward"};
constinit TunedKernel<Problem, SlabConfig> chained_backward{"roi_align_rotated/backward.cuh",
                                                            "roi_align_rotated::ChainedBackward"};
constinit TunedKernel<Listing> list_shares{"roi_align_rotated/shares.cuh", "roi_align_rotated::ListShares"};
constinit TunedKernel<Listing> place_lists{"roi_align_rotated/shares.cuh", "roi_align_rotated::PlaceLists"};
constinit TunedKernel<Listing, GatherConfig> gather_backward{"roi_align_rotated/gather.cuh",
                                                             "roi_align_rotated::GatherBackward"};

using Crops = pooling::Problem<Problem>;

Crops crops_of(const Call& call) {
  return Crops::of(call, kChannelGroup,
                   {.sampling_ratio = pooling::sampling_ratio_of(call.arguments),
                    .aligned = call.arguments.flag("aligned"),
                    .clockwise = call.arguments.flag("clockwise")});
}

int cell_channels(const Tensor& tensor) { return kVectorBytes / info(widened(tensor.dtype)).bytes; }

bool is_packed(const Tensor& tensor) { return tensor.has_vectors(1, cell_channels(tensor)); }

int64_t slabs_of(const Tensor& pooled, int cells) {
  return pooled.sizes[0] * ceil_div(pooled.sizes[1], cells * cell_channels(pooled));
}

// Tuned kernels keep offsets within an image or a roi in 32 bits.
bool has_small_offsets(const Tensor& map, const Tensor& pooled) {
  return pooled.elements() > 0 && fits_in_32_bits(map, kWithinSlices) && fits_in_32_bits(pooled, kWithinSlices) &&
         fits_in_32_bits(pooled.elements() / pooled.sizes[0]);
}

OneLaunch<Problem> plan_slabs(TunedKernel<Problem, SlabConfig>& kernel, const Crops& crops, const Tensor& map,
                              int cells) {
  const SlabConfig config{.values = crops.precision.values,
                          .coordinates = crops.precision.coordinates,
                          .packed_map = is_packed(map),
                          .packed_pooled = is_packed(crops.pooled)};
  OneLaunch<Problem> plan{kernel.with(config, {slabs_of(crops.pooled, cells), kBlockThreads}), crops.params};
  plan.params.channel_group = cells * cell_channels(crops.pooled);
  return plan;
}

bool suits_staged(const Crops& crops) { return has_small_offsets(crops.map, crops.pooled); }
bool suits_direct(const Crops& crops) { return suits_staged(crops) && fits_in_32_bits(crops.pooled.elements()); }

// A staged footprint must serve several cells, and have other blocks to hide its barriers.
bool is_slight(const Crops& crops, GpuSize gpu) {
  return crops.pooled.sizes[1] <= cell_channels(crops.pooled) || slabs_of(crops.pooled, kForwardCells) < gpu.sms;
}

OneLaunch<Problem> plan_direct(const Crops& crops, GpuSize /*gpu*/) {
  const int64_t teams = crops.pooled.places() * ceil_div(crops.pooled.sizes[1], cell_channels(crops.pooled));
  const Grid grid{ceil_div(teams * kDirectSide * kDirectSide, kDirectThreads), kDirectThreads};
  return {direct_forward.with(crops.dtypes(), grid), crops.params};
}

OneLaunch<Problem> plan_staged(const Crops& crops, GpuSize /*gpu*/) {
  // Adaptive rois differ widely in their work, which smaller blocks spread more evenly.
  return plan_slabs(staged_forward, crops, crops.map,
                    crops.params.sampling_ratio > 0 ? kForwardCells : kForwardCells / 2);
}

bool suits_chained(const Crops& crops) {
  return !crops.params.ordered && crops.map.elements() > 0 &&
         has_small_offsets(GradientSums::describe(crops.map), crops.pooled);
}

pooling::Scatter<Problem> plan_chained(const Crops& crops, GpuSize /*gpu*/) {
  return {plan_slabs(chained_backward, crops, GradientSums::describe(crops.map), kBackwardCells)};
}

bool is_dense_and_packed(const Tensor& tensor) { return tensor.is_dense(Layout::channels_last) && is_packed(tensor); }

// The lists need a known number of samples, are in no fixed order, and have float32 weights and 32-bit indices.
bool suits_gather(const Crops& crops) {
  const auto& [map, grad, precision, params] = crops;
  const bool is_listable = params.sampling_ratio > 0 && params.sampling_ratio <= kMaxListedRatio && !params.ordered &&
                           grad.dtype != Dtype::float64 && grad.sizes[1] % cell_channels(grad) == 0;
  return is_listable && map.elements() > 0 && fits_in_32_bits(map, kWithinSlices) && fits_in_32_bits(map.places()) &&
         fits_in_32_bits(grad.elements()) && (map.is_dense(Layout::contiguous) || is_dense_and_packed(map)) &&
         ChannelsLastCopy::serves(grad);
}

// Making them takes as long as scattering 64 channels, and a map with few rois is cleared sooner.
bool repays_lists(const Crops& crops, GpuSize /*gpu*/) {
  return crops.pooled.sizes[1] > 64 && 32 * crops.pooled.places() >= crops.map.places();
}

struct GatherPlan {
  std::optional<ChannelsLastCopy> copy;  // of the output's gradient
  Launch<Listing> listing, placing, gathering;

  [[nodiscard]] bool is_offered(const Call& call) const { return are_offered(call, gathering, listing, placing, copy); }

  void launch(const Call& call, const Crops& crops) const {
    Listing params{.problem = crops.params};
    if (copy) params.problem.pooled = view_of<4>(copy->make(call));
    const int64_t runs = placing.grid.blocks * kListThreads;
    const size_t list_bytes = (runs + 1) * sizeof(ShareList);
    const size_t shares = crops.pooled.places() * kMaxBinTaps;
    const auto [lists, sources, weights] =
        call.workspaces(list_bytes, shares * sizeof(uint32_t), shares * sizeof(RunWeights));
    params.lists = static_cast<ShareList*>(lists);
    params.total = &params.lists[runs].end;
    params.weights = static_cast<RunWeights*>(weights);
    call.backend.zero(lists, list_bytes);
    listing(call, params);  // with no sources yet, it only counts
    placing(call, params);
    params.sources = static_cast<uint32_t*>(sources);
    listing(call, params);
    gathering(call, params);
  }
};

GatherPlan plan_gather(const Crops& crops, GpuSize /*gpu*/) {
  const auto& [map, grad, precision, params] = crops;
  const int64_t runs = ceil_div(map.places(), kRun);
  const int64_t slabs = ceil_div(map.sizes[1], kWarpSize * cell_channels(map));
  return {
      is_dense_and_packed(grad) ? std::nullopt : std::optional(ChannelsLastCopy::plan(grad)),
      list_shares.with({.coordinates = precision.coordinates}, {ceil_div(grad.places(), kListThreads), kListThreads}),
      place_lists.with({}, {ceil_div(runs, kListThreads), kListThreads}),
      gather_backward.with({.values = precision.values, .packed_map = !map.is_dense(Layout::contiguous)},
                           {ceil_div(runs, kTileRuns) * slabs, kBlockThreads})};
}

constexpr Candidate<Crops> kForward[]{
    {.name = "direct", .serves = suits_direct, .pays = is_slight, .attempt = planned_by<plan_direct>},
    {.name = "staged", .serves = suits_staged, .attempt = planned_by<plan_staged>},
    {.name = "generic", .attempt = fallback<pooling::run_generic<Forward, generic_forward>>},
};

constexpr Candidate<Crops> kBackward[]{
    {.name = "gather", .serves = suits_gather, .pays = repays_lists, .attempt = planned_by<plan_gather>},
    {.name = "chained", .serves = suits_chained, .attempt = planned_by<plan_chained>},
    {.name = "generic", .attempt = fallback<pooling::run_generic<Backward, generic_backward>>},
};

// Every generic kernel, and the tuned ones for float32 boxes with a map and a pooled tensor in each usual layout.
template <bool kIsBackward>
std::vector<SampleCall> common_calls() {
  std::vector<SampleCall> calls = pooling::generic_calls(kBoxColumns, kIsBackward);
  const Tensor boxes = sample_tensor(Dtype::float32, {1, kBoxColumns});
  for (const Dtype dtype : {Dtype::float16, Dtype::bfloat16, Dtype::float32}) {
    for (const auto& [map, pooled] :
         {std::pair{Layout::contiguous, Layout::contiguous}, std::pair{Layout::channels_last, Layout::contiguous},
          std::pair{Layout::channels_last, Layout::channels_last}}) {
      // Forward, one channel is pooled directly and more are staged; backward, a few are scattered and many gathered.
      for (const int channels : {1, 8, 128}) {
        const Tensor given = sample_tensor(dtype, {1, channels, 7, 7}, kIsBackward ? pooled : map);
        const bool last = (kIsBackward ? map : pooled) == Layout::channels_last;
        calls.push_back({kIsBackward ? Values{given, boxes, 1, 7, 7, 1.0, 2, true, false, last}
                                     : Values{given, boxes, 7, 7, 1.0, 2, true, false, last}});
      }
    }
  }
  return calls;
}

}  // namespace

void define(std::vector<Operator>& operators) {
  operators.push_back({
      .signature = "roi_align_rotated(input: T[N, C, H, W], boxes: U[K, 6], output_height: int, output_width: int,"
                   " spatial_scale: float = 1, sampling_ratio: int = 0, aligned: bool = true, clockwise: bool = false,"
                   " channels_last: bool = false) -> (output: T[K, C, output_height, output_width])",
      .derivative = {"input = roi_align_rotated_backward(grad_output, boxes, N, H, W, "
                     "channels_last=input.is_channels_last, ...)"},
      .remedies = {pooling::kBoxesRemedy},
      .check = pooling::check_forward,
      .run = [](const Call& call) { run_best(call, "roi_align_rotated", kForward, crops_of(call)); },
      .common_calls = common_calls<false>,
  });

  operators.push_back({
      .signature = "roi_align_rotated_backward(grad_output: T[K, C, PH, PW], boxes: U[K, 6], batch: int, height: int,"
                   " width: int, spatial_scale: float = 1, sampling_ratio: int = 0, aligned: bool = true,"
                   " clockwise: bool = false, channels_last: bool = false) -> (grad_input: T[batch, C, height, width])",
      .derivative = {"grad_output = roi_align_rotated(grad_grad_input, boxes, PH, PW, "
                     "channels_last=grad_output.is_channels_last, ...)"},
      .check = pooling::check_backward,
      .run = [](const Call& call) { run_best(call, "roi_align_rotated backward", kBackward, crops_of(call)); },
      .common_calls = common_calls<true>,
  });
}

}  // namespace jitops::ops::roi_align_rotated
