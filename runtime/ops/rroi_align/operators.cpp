#include <limits>

#include "ops/shared/pooling.hpp"
#include "rroi_align/backward_merged.cuh"
#include "rroi_align/forward.cuh"
#include "rroi_align/generic.cuh"

namespace jitops::ops::rroi_align {
namespace {

using namespace kernels::rroi_align;

constinit Kernel generic_forward{"rroi_align/generic.cuh", "rroi_align::Forward"};
constinit Kernel generic_backward{"rroi_align/generic.cuh", "rroi_align::Backward"};
constinit TunedKernel<Problem> slab_forward{"rroi_align/forward.cuh", "rroi_align::SlabForward"};
constinit TunedKernel<Problem> merged_backward{"rroi_align/backward_merged.cuh", "rroi_align::MergedBackward"};

using Crops = pooling::Problem<NotingProblem>;

Crops crops_of(const Call& call, const NotingProblem& own = {}) { return Crops::of(call, /*channel_group=*/16, own); }

// Tuned kernels keep offsets within an image in 32 bits, and a pixel's row and column in 16.
bool suits_tuned_kernels(const Tensor& map, const Tensor& pooled) {
  return pooled.elements() > 0 && fits_in_32_bits(map, kWithinSlices) && fits_in_32_bits(pooled, kWithinSlices) &&
         std::max({map.sizes[1], map.sizes[2], map.sizes[3]}) <= std::numeric_limits<int16_t>::max();
}

bool suits_slabs(const Crops& crops) { return suits_tuned_kernels(crops.map, crops.pooled); }

OneLaunch<Problem> plan_slabs(const Crops& crops, GpuSize /*gpu*/) {
  const Tensor& output = crops.pooled;
  const int64_t blocks = output.sizes[0] * ceil_div(output.sizes[1], kForwardSlab) *
                         ceil_div(output.sizes[2] * output.sizes[3], kForwardThreads);
  return {slab_forward.with(crops.dtypes(), {blocks, kForwardThreads}), static_cast<const Problem&>(crops.params)};
}

bool suits_merged(const Crops& crops) {
  return !crops.params.ordered && crops.map.elements() > 0 &&
         crops.pooled.sizes[2] * crops.pooled.sizes[3] <= kMaxMergedBins &&
         suits_tuned_kernels(GradientSums::describe(crops.map), crops.pooled);
}

bool repays_lists(const Crops& crops, GpuSize /*gpu*/) { return crops.pooled.sizes[1] > 4; }

pooling::Scatter<Problem> plan_merged(const Crops& crops, GpuSize /*gpu*/) {
  const Grid grid{crops.pooled.sizes[0] * ceil_div(crops.pooled.sizes[1], kMergeSlab), kMergeThreads};
  return {{merged_backward.with(crops.dtypes(), grid), static_cast<const Problem&>(crops.params)}};
}

constexpr Candidate<Crops> kForward[]{
    {.name = "slabs", .serves = suits_slabs, .attempt = planned_by<plan_slabs>},
    {.name = "generic", .attempt = fallback<pooling::run_generic<Forward, generic_forward>>},
};

constexpr Candidate<Crops> kBackward[]{
    {.name = "merged", .serves = suits_merged, .pays = repays_lists, .attempt = planned_by<plan_merged>},
    {.name = "generic", .attempt = fallback<pooling::run_generic<Backward, generic_backward>>},
};

template <bool kIsBackward>
std::vector<SampleCall> common_calls() {
  std::vector<SampleCall> calls = pooling::generic_calls(kBoxColumns, kIsBackward);
  for (SampleCall& call : calls) {
    const Precision precision = Precision::of(std::get<Tensor>(call.values[0]), std::get<Tensor>(call.values[1]));
    call.tuned = precision.coordinates == Dtype::float32;
  }
  return calls;
}

void run_legacy_forward(const Call& call) {
  const NotingProblem own{.sample_y = view_of<4>(call.outputs[1]), .sample_x = view_of<4>(call.outputs[2])};
  pooling::run_generic<Forward, generic_forward>(call, crops_of(call, own));
}

void run_legacy_backward(const Call& call) {
  const auto noted = [&](std::string_view name) { return view_of<4>(call.arguments.tensor(name)); };
  pooling::run_generic<Backward, generic_backward>(
      call, crops_of(call, {.sample_y = noted("idx_y"), .sample_x = noted("idx_x")}));
}

}  // namespace

void define(std::vector<Operator>& operators) {
  operators.push_back({
      .signature = "rroi_align(input: T[N, C, H, W], boxes: U[K, 6], output_height: int, output_width: int,"
                   " spatial_scale: float = 1, channels_last: bool = false)"
                   " -> (output: T[K, C, output_height, output_width])",
      .derivative =
          {"input = rroi_align_backward(grad_output, boxes, N, H, W, channels_last=input.is_channels_last, ...)"},
      .remedies = {pooling::kBoxesRemedy},
      .check = pooling::check_forward,
      .run = [](const Call& call) { run_best(call, "rroi_align", kForward, crops_of(call)); },
      .common_calls = common_calls<false>,
  });

  operators.push_back({
      .signature = "rroi_align_backward(grad_output: T[K, C, PH, PW], boxes: U[K, 6], batch: int, height: int,"
                   " width: int, spatial_scale: float = 1, channels_last: bool = false)"
                   " -> (grad_input: T[batch, C, height, width])",
      .derivative =
          {"grad_output = rroi_align(grad_grad_input, boxes, PH, PW, channels_last=grad_output.is_channels_last, ...)"},
      .check = pooling::check_backward,
      .run = [](const Call& call) { run_best(call, "rroi_align backward", kBackward, crops_of(call)); },
      .common_calls = common_calls<true>,
  });

  // The module rotated_roi, on the same generic kernels. Its caller keeps the samples' positions between the passes.
  operators.push_back({
      .signature = "rroi_align_legacy(input: T[N, C, H, W], boxes: U[K, 6], output_height: int, output_width: int,"
                   " spatial_scale: float = 1) -> (output: T[K, C, output_height, output_width],"
                   " idx_y: T[K, C, output_height, output_width], idx_x: T[K, C, output_height, output_width])",
      .check = pooling::check_forward,
      .run = run_legacy_forward,
  });

  operators.push_back({
      .signature = "rroi_align_legacy_backward(grad_output: T[K, C, PH, PW], boxes: U[K, 6], idx_y: T[K, C, PH, PW],"
                   " idx_x: T[K, C, PH, PW], batch: int, height: int, width: int, spatial_scale: float = 1)"
                   " -> (grad_input: T[batch, C, height, width])",
      .check = pooling::check_backward,
      .run = run_legacy_backward,
  });
}

}  // namespace jitops::ops::rroi_align
