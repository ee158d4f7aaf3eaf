#include "ops/roi_align_rotated.hpp"

#include <limits>

#include "ops/planner.hpp"
#include "ops/pooling_launch.hpp"
#include "ops/roi_checks.hpp"
#include "roi_align_rotated/generic.cuh"

namespace jitops {
namespace {

using namespace kernels::roi_align_rotated;

constinit Kernel generic_forward{"roi_align_rotated/generic.cuh", "roi_align_rotated::Forward"};
constinit Kernel generic_backward{"roi_align_rotated/generic.cuh", "roi_align_rotated::Backward"};
constinit Kernel staged_forward{"roi_align_rotated/forward.cuh", "roi_align_rotated::StagedForward"};
constinit Kernel chained_backward{"roi_align_rotated/backward.cuh", "roi_align_rotated::ChainedBackward"};

Problem settings_of(const Arguments& arguments) {
  return {.sampling_ratio = static_cast<int>(std::max<int64_t>(arguments.integer("sampling_ratio"), 0)),
          .channel_group = kChannelGroup,
          .aligned = arguments.flag("aligned"),
          .clockwise = arguments.flag("clockwise")};
}

// Tuned kernels keep offsets within an image or a roi in 32 bits, and give each sample of a bin a thread.
bool try_tuned(const Call& call, Kernel& kernel, const Problem& problem, const Tensor& map, const Tensor& pooled,
               int cells) {
  constexpr int64_t kLargest = std::numeric_limits<int32_t>::max();
  const auto [values, coordinates] = Precision::of(pooled, call.arguments.tensor("boxes"));
  const int cell = kVectorBytes / info(widened(values)).bytes;
  const Grid grid{pooled.sizes[0] * kernels::ceil_div(pooled.sizes[1], cells * cell), kBlockThreads};
  const auto is_packed = [&](const Tensor& tensor) { return tensor.vector_width(1, cell) == cell; };
  const Variant variant = kernel(values, coordinates, is_packed(map), is_packed(pooled));
  const bool suits = map.has_small_slices() && pooled.has_small_slices() && grid.blocks <= kLargest &&
                     pooled.elements() / pooled.sizes[0] < kLargest &&
                     problem.sampling_ratio * problem.sampling_ratio <= kBlockThreads;
  if (!suits || !call.can_use(variant)) return false;
  call.backend.launch(variant, grid, &problem);
  return true;
}

bool try_staged(const Call& call, const Problem& problem, const Tensor& input) {
  return try_tuned(call, staged_forward, problem, input, call.outputs[0], kForwardCells);
}

bool try_chained(const Call& call, const Problem& problem, const Tensor& sums) {
  return !problem.ordered &&
         try_tuned(call, chained_backward, problem, sums, call.arguments.tensor("grad_output"), kBackwardCells);
}

// Every generic kernel, and the tuned ones for float32 boxes with a map and a pooled tensor in each usual layout.
std::vector<SampleCall> common_calls(bool is_backward) {
  const pooling::MakeCall make = is_backward ? pooling::sample_backward : pooling::sample_forward;
  std::vector<SampleCall> calls = pooling::generic_calls(kBoxColumns, make);
  for (const Dtype dtype : {Dtype::float16, Dtype::bfloat16, Dtype::float32}) {
    for (const auto& [map, pooled] :
         {std::pair{Layout::contiguous, Layout::contiguous}, std::pair{Layout::channels_last, Layout::contiguous},
          std::pair{Layout::channels_last, Layout::channels_last}}) {
      const Tensor given = sample_tensor(dtype, {1, 64, 7, 7}, is_backward ? pooled : map);
      Values values = make(given, sample_tensor(Dtype::float32, {1, kBoxColumns}));
      const Operator& op = find_operator(is_backward ? "roi_align_rotated_backward" : "roi_align_rotated");
      values[op.signature.inputs.size() - 1] = (is_backward ? map : pooled) == Layout::channels_last;
      calls.push_back({values});
    }
  }
  return calls;
}

}  // namespace

Operator roi_align_rotated_operator() {
  return {
      .signature = parse_signature(
          "roi_align_rotated(input: T[N, C, H, W], boxes: U[K, 6], output_height: int, output_width: int,"
          " spatial_scale: float = 1, sampling_ratio: int = 0, aligned: bool = true, clockwise: bool = false,"
          " channels_last: bool = false) -> (output: T[K, C, output_height, output_width])"),
      .remedies = {pooling::kBoxesRemedy},
      .check =
          [](const Arguments& arguments) {
            pooling::check_forward(arguments);
            check_sampling_ratio(arguments.integer("sampling_ratio"));
          },
      .run =
          [](const Call& call) {
            pooling::run_forward<Forward>(call, generic_forward, settings_of(call.arguments), try_staged);
          },
      .common_calls = [] { return common_calls(false); },
  };
}

Operator roi_align_rotated_backward_operator() {
  return {
      .signature = parse_signature(
          "roi_align_rotated_backward(grad_output: T[K, C, PH, PW], boxes: U[K, 6], batch: int, height: int,"
          " width: int, spatial_scale: float = 1, sampling_ratio: int = 0, aligned: bool = true,"
          " clockwise: bool = false, channels_last: bool = false) -> (grad_input: T[batch, C, height, width])"),
      .check =
          [](const Arguments& arguments) {
            pooling::check_backward(arguments);
            check_sampling_ratio(arguments.integer("sampling_ratio"));
          },
      .run =
          [](const Call& call) {
            pooling::run_backward<Backward>(call, generic_backward, settings_of(call.arguments), try_chained);
          },
      .common_calls = [] { return common_calls(true); },
  };
}

}  // namespace jitops
