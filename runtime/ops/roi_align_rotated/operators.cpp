#include <limits>

#include "dispatch/operator.hpp"
#include "dispatch/planner.hpp"
#include "ops/shared/channels_last_copy.hpp"
#include "ops/shared/pooling.hpp"
#include "roi_align_rotated/generic.cuh"
#include "roi_align_rotated/params.cuh"

namespace jitops::ops::roi_align_rotated {
namespace {

using namespace kernels::roi_align_rotated;
using kernels::ceil_div;
using kernels::kWarpSize;

constinit Kernel generic_forward{"roi_align_rotated/generic.cuh", "roi_align_rotated::Forward"};
constinit Kernel generic_backward{"roi_align_rotated/generic.cuh", "roi_align_rotated::Backward"};
constinit Kernel direct_forward{"roi_align_rotated/direct.cuh", "roi_align_rotated::DirectForward"};
constinit Kernel staged_forward{"roi_align_rotated/forward.cuh", "roi_align_rotated::StagedForward"};
constinit Kernel chained_backward{"roi_align_rotated/backward.cuh", "roi_align_rotated::ChainedBackward"};
constinit Kernel list_shares{"roi_align_rotated/shares.cuh", "roi_align_rotated::ListShares"};
constinit Kernel place_lists{"roi_align_rotated/shares.cuh", "roi_align_rotated::PlaceLists"};
constinit Kernel gather_backward{"roi_align_rotated/gather.cuh", "roi_align_rotated::GatherBackward"};

constexpr int64_t kLargestIndex = std::numeric_limits<int32_t>::max();

Problem settings_of(const Arguments& arguments) {
  return {.sampling_ratio = static_cast<int>(std::max<int64_t>(arguments.integer("sampling_ratio"), 0)),
          .channel_group = kChannelGroup,
          .aligned = arguments.flag("aligned"),
          .clockwise = arguments.flag("clockwise")};
}

int cell_channels(const Tensor& tensor) { return kVectorBytes / info(widened(tensor.dtype)).bytes; }

bool is_packed(const Tensor& tensor) { return tensor.has_vectors(1, cell_channels(tensor)); }

int64_t slabs_of(const Tensor& pooled, int cells) {
  return pooled.sizes[0] * ceil_div(pooled.sizes[1], cells * cell_channels(pooled));
}

// Tuned kernels keep offsets within an image or a roi in 32 bits.
bool has_small_offsets(const Tensor& map, const Tensor& pooled) {
  return map.has_small_slices() && pooled.has_small_slices() && pooled.elements() / pooled.sizes[0] < kLargestIndex;
}

bool try_slabs(const Call& call, Kernel& kernel, Problem problem, const Tensor& map, const Tensor& pooled, int cells) {
  const auto [values, coordinates] = Precision::of(pooled, call.arguments.tensor("boxes"));
  const Grid grid{slabs_of(pooled, cells), kBlockThreads};
  const Variant variant = kernel(values, coordinates, is_packed(map), is_packed(pooled));
  if (!has_small_offsets(map, pooled) || !call.can_use(variant, grid)) return false;
  problem.channel_group = cells * cell_channels(pooled);
  call.backend.launch(variant, grid, &problem);
  return true;
}

bool try_direct(const Call& call, const Problem& problem, const Tensor& input) {
  const Tensor& output = call.outputs[0];
  const auto [values, coordinates] = Precision::of(output, call.arguments.tensor("boxes"));
  // A footprint must serve several cells, and have other blocks to hide its barriers.
  const bool is_slight =
      output.sizes[1] <= cell_channels(output) || slabs_of(output, kForwardCells) < call.backend.processors();
  const bool fits = has_small_offsets(input, output) && output.elements() <= kLargestIndex;
  const Variant variant = direct_forward(values, coordinates);
  if (!is_slight || !fits || !call.can_use(variant)) return false;
  const int64_t teams = output.places() * ceil_div(output.sizes[1], cell_channels(output));
  call.backend.launch(variant, {ceil_div(teams * kDirectSide * kDirectSide, kDirectThreads), kDirectThreads}, &problem);
  return true;
}

bool try_tuned_forward(const Call& call, const Problem& problem, const Tensor& input) {
  // Adaptive rois differ widely in their work, which smaller blocks spread more evenly.
  const int cells = problem.sampling_ratio > 0 ? kForwardCells : kForwardCells / 2;
  return try_direct(call, problem, input) || try_slabs(call, staged_forward, problem, input, call.outputs[0], cells);
}

bool try_chained(const Call& call, const Problem& problem, const Tensor& sums) {
  return !problem.ordered &&
         try_slabs(call, chained_backward, problem, sums, call.arguments.tensor("grad_output"), kBackwardCells);
}

// The lists need a known number of samples, are in no fixed order, and have float32 weights and 32-bit indices.
bool suits_gather(const Call& call, int sampling_ratio, const Tensor& map, const Tensor& grad) {
  const bool is_listable = sampling_ratio > 0 && sampling_ratio <= kMaxListedRatio && !call.options.deterministic &&
                           grad.dtype != Dtype::float64 && grad.sizes[1] % cell_channels(grad) == 0;
  const bool fits =
      map.elements() > 0 && map.has_small_slices() && map.places() < kLargestIndex && grad.elements() < kLargestIndex;
  const bool is_dense = map.is_dense(Layout::contiguous) || (map.is_dense(Layout::channels_last) && is_packed(map));
  // Making them takes as long as scattering 64 channels, and a map with few rois is cleared sooner.
  const bool repays = grad.sizes[1] > 64 && 32 * grad.places() >= map.places();
  return is_listable && fits && is_dense && repays;
}

Listing make_lists(const Call& call, const Problem& problem, const Variant& list, int64_t bins, int64_t runs) {
  const Grid by_bin{ceil_div(bins, kListThreads), kListThreads};
  const Grid by_run{ceil_div(runs, kListThreads), kListThreads};
  const size_t list_bytes = ((by_run.blocks * kListThreads) + 1) * sizeof(ShareList);
  const size_t shares = bins * kMaxBinTaps;
  const auto [lists, sources, weights] =
      call.workspaces(list_bytes, shares * sizeof(uint32_t), shares * sizeof(RunWeights));
  Listing listing{
      .problem = problem, .lists = static_cast<ShareList*>(lists), .weights = static_cast<RunWeights*>(weights)};
  listing.total = &listing.lists[by_run.blocks * kListThreads].end;
  call.backend.zero(lists, list_bytes);
  call.backend.launch(list, by_bin, &listing);
  call.backend.launch(place_lists(), by_run, &listing);
  listing.sources = static_cast<uint32_t*>(sources);
  call.backend.launch(list, by_bin, &listing);
  return listing;
}

// Returns false, having done nothing, unless the gather suits the call.
bool try_gather(const Call& call, const Problem& settings) {
  const Tensor& map = call.outputs[0];
  const Tensor& grad = call.arguments.tensor("grad_output");
  if (!suits_gather(call, settings.sampling_ratio, map, grad)) return false;
  const auto [values, coordinates] = Precision::of(grad, call.arguments.tensor("boxes"));
  const Variant list = list_shares(coordinates);
  const Variant gather = gather_backward(values, !map.is_dense(Layout::contiguous));
  if (!call.can_use(gather) || !call.can_use(list) || !call.can_use(place_lists())) return false;
  const bool is_turned = grad.is_dense(Layout::channels_last) && is_packed(grad);
  const std::optional<Tensor> turned = is_turned ? grad : copy_to_channels_last(call, grad);
  if (!turned) return false;

  const int64_t runs = ceil_div(map.places(), kRun);
  const Listing listing = make_lists(call, pooling::complete(call, settings, map, *turned), list, grad.places(), runs);
  const int64_t slabs = ceil_div(map.sizes[1], kWarpSize * cell_channels(map));
  call.backend.launch(gather, {ceil_div(runs, kTileRuns) * slabs, kBlockThreads}, &listing);
  return true;
}

// Every generic kernel, and the tuned ones for float32 boxes with a map and a pooled tensor in each usual layout.
std::vector<SampleCall> common_calls(bool is_backward) {
  const pooling::MakeCall make = is_backward ? pooling::sample_backward : pooling::sample_forward;
  const size_t inputs =
      find_operator(is_backward ? "roi_align_rotated_backward" : "roi_align_rotated").signature.inputs.size();
  std::vector<SampleCall> calls = pooling::generic_calls(kBoxColumns, make);
  for (const Dtype dtype : {Dtype::float16, Dtype::bfloat16, Dtype::float32}) {
    for (const auto& [map, pooled] :
         {std::pair{Layout::contiguous, Layout::contiguous}, std::pair{Layout::channels_last, Layout::contiguous},
          std::pair{Layout::channels_last, Layout::channels_last}}) {
      // Forward, one channel is pooled directly and more are staged; backward, a few are scattered and many gathered.
      for (const int channels : {1, 8, 128}) {
        const Tensor given = sample_tensor(dtype, {1, channels, 7, 7}, is_backward ? pooled : map);
        Values values = make(given, sample_tensor(Dtype::float32, {1, kBoxColumns}));
        values[inputs - 4] = int64_t{2};  // sampling_ratio
        values[inputs - 1] = (is_backward ? map : pooled) == Layout::channels_last;
        calls.push_back({values});
      }
    }
  }
  return calls;
}

}  // namespace

void define(std::vector<Operator>& operators) {
  operators.push_back({
      .signature = parse_signature(
          "roi_align_rotated(input: T[N, C, H, W], boxes: U[K, 6], output_height: int, output_width: int,"
          " spatial_scale: float = 1, sampling_ratio: int = 0, aligned: bool = true, clockwise: bool = false,"
          " channels_last: bool = false) -> (output: T[K, C, output_height, output_width])"),
      .derivative = {"input = roi_align_rotated_backward(grad_output, boxes, N, H, W, "
                     "channels_last=input.is_channels_last, ...)"},
      .remedies = {pooling::kBoxesRemedy},
      .check = pooling::check_forward,
      .run =
          [](const Call& call) {
            pooling::run_forward<Forward>(call, generic_forward, settings_of(call.arguments), try_tuned_forward);
          },
      .common_calls = [] { return common_calls(false); },
  });

  operators.push_back({
      .signature = parse_signature(
          "roi_align_rotated_backward(grad_output: T[K, C, PH, PW], boxes: U[K, 6], batch: int, height: int,"
          " width: int, spatial_scale: float = 1, sampling_ratio: int = 0, aligned: bool = true,"
          " clockwise: bool = false, channels_last: bool = false) -> (grad_input: T[batch, C, height, width])"),
      .derivative = {"grad_output = roi_align_rotated(grad_grad_input, boxes, PH, PW, "
                     "channels_last=grad_output.is_channels_last, ...)"},
      .check = pooling::check_backward,
      .run =
          [](const Call& call) {
            const Problem settings = settings_of(call.arguments);
            if (!try_gather(call, settings))
              pooling::run_backward<Backward>(call, generic_backward, settings, try_chained);
          },
      .common_calls = [] { return common_calls(true); },
  });
}

}  // namespace jitops::ops::roi_align_rotated
