#include <limits>

#include "dispatch/operator.hpp"
#include "ops/shared/pooling.hpp"
#include "rroi_align/backward_merged.cuh"
#include "rroi_align/forward.cuh"
#include "rroi_align/generic.cuh"

namespace jitops::ops::rroi_align {
namespace {

using namespace kernels::rroi_align;
using kernels::ceil_div;

constinit Kernel generic_forward{"rroi_align/generic.cuh", "rroi_align::Forward"};
constinit Kernel generic_backward{"rroi_align/generic.cuh", "rroi_align::Backward"};
constinit Kernel slab_forward{"rroi_align/forward.cuh", "rroi_align::SlabForward"};
constinit Kernel merged_backward{"rroi_align/backward_merged.cuh", "rroi_align::MergedBackward"};

constexpr int kChannelGroup = 16;

// Tuned kernels keep offsets within an image in 32 bits, and a pixel's row and column in 16.
bool suits_tuned_kernels(const Tensor& map, const Tensor& pooled, int64_t blocks) {
  return map.has_small_slices() && pooled.has_small_slices() && blocks <= kMaxBlocks &&
         std::max({map.sizes[1], map.sizes[2], map.sizes[3]}) <= std::numeric_limits<int16_t>::max();
}

bool try_slabs(const Call& call, const Problem& problem, const Tensor& input) {
  const Tensor& output = call.outputs[0];
  const int64_t blocks = output.sizes[0] * ceil_div(output.sizes[1], kForwardSlab) *
                         ceil_div(output.sizes[2] * output.sizes[3], kForwardThreads);
  const auto [values, coordinates] = Precision::of(output, call.arguments.tensor("boxes"));
  const Variant variant = slab_forward(values, coordinates);
  if (!suits_tuned_kernels(input, output, blocks) || !call.can_use(variant)) return false;
  call.backend.launch(variant, {blocks, kForwardThreads}, &problem);
  return true;
}

bool try_merged(const Call& call, const Problem& problem, const Tensor& sums) {
  const Tensor& grad = call.arguments.tensor("grad_output");
  // Four channels or fewer do not repay the lists.
  if (problem.ordered || grad.sizes[1] <= 4 || grad.sizes[2] * grad.sizes[3] > kMaxMergedBins) return false;
  const int64_t blocks = grad.sizes[0] * ceil_div(grad.sizes[1], kMergeSlab);
  const auto [values, coordinates] = Precision::of(grad, call.arguments.tensor("boxes"));
  const Variant variant = merged_backward(values, coordinates);
  if (!suits_tuned_kernels(sums, grad, blocks) || !call.can_use(variant)) return false;
  call.backend.launch(variant, {blocks, kMergeThreads}, &problem);
  return true;
}

std::vector<SampleCall> common_calls(pooling::MakeCall make) {
  std::vector<SampleCall> calls = pooling::generic_calls(kBoxColumns, make);
  for (SampleCall& call : calls) {
    const Precision precision = Precision::of(std::get<Tensor>(call.values[0]), std::get<Tensor>(call.values[1]));
    call.tuned = precision.coordinates == Dtype::float32;
  }
  return calls;
}

Problem with_positions(const Tensor& y, const Tensor& x) {
  return {.sample_y = view_of<4>(y), .sample_x = view_of<4>(x), .channel_group = kChannelGroup};
}

}  // namespace

void define(std::vector<Operator>& operators) {
  operators.push_back({
      .signature = parse_signature(
          "rroi_align(input: T[N, C, H, W], boxes: U[K, 6], output_height: int, output_width: int,"
          " spatial_scale: float = 1, channels_last: bool = false) -> (output: T[K, C, output_height, output_width])"),
      .derivative =
          {"input = rroi_align_backward(grad_output, boxes, N, H, W, channels_last=input.is_channels_last, ...)"},
      .remedies = {pooling::kBoxesRemedy},
      .check = pooling::check_forward,
      .run =
          [](const Call& call) {
            pooling::run_forward<Forward>(call, generic_forward, {.channel_group = kChannelGroup}, try_slabs);
          },
      .common_calls = [] { return common_calls(pooling::sample_forward); },
  });

  operators.push_back({
      .signature = parse_signature(
          "rroi_align_backward(grad_output: T[K, C, PH, PW], boxes: U[K, 6], batch: int, height: int, width: int,"
          " spatial_scale: float = 1, channels_last: bool = false) -> (grad_input: T[batch, C, height, width])"),
      .derivative =
          {"grad_output = rroi_align(grad_grad_input, boxes, PH, PW, channels_last=grad_output.is_channels_last, ...)"},
      .check = pooling::check_backward,
      .run =
          [](const Call& call) {
            pooling::run_backward<Backward>(call, generic_backward, {.channel_group = kChannelGroup}, try_merged);
          },
      .common_calls = [] { return common_calls(pooling::sample_backward); },
  });

  // The module rotated_roi, on the same generic kernels. Its caller keeps the samples' positions between the passes.
  operators.push_back({
      .signature = parse_signature(
          "rroi_align_legacy(input: T[N, C, H, W], boxes: U[K, 6], output_height: int, output_width: int,"
          " spatial_scale: float = 1) -> (output: T[K, C, output_height, output_width],"
          " idx_y: T[K, C, output_height, output_width], idx_x: T[K, C, output_height, output_width])"),
      .check = pooling::check_forward,
      .run =
          [](const Call& call) {
            pooling::run_forward<Forward>(call, generic_forward, with_positions(call.outputs[1], call.outputs[2]));
          },
  });

  operators.push_back({
      .signature = parse_signature(
          "rroi_align_legacy_backward(grad_output: T[K, C, PH, PW], boxes: U[K, 6], idx_y: T[K, C, PH, PW],"
          " idx_x: T[K, C, PH, PW], batch: int, height: int, width: int, spatial_scale: float = 1)"
          " -> (grad_input: T[batch, C, height, width])"),
      .check = pooling::check_backward,
      .run =
          [](const Call& call) {
            const Problem noted = with_positions(call.arguments.tensor("idx_y"), call.arguments.tensor("idx_x"));
            pooling::run_backward<Backward>(call, generic_backward, noted);
          },
  });
}

}  // namespace jitops::ops::rroi_align
