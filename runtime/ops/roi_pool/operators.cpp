#include "dispatch/operator.hpp"
#include "ops/shared/pooling.hpp"
#include "roi_pool/generic.cuh"

namespace jitops::ops::roi_pool {
namespace {

using kernels::pooling::RoiPoolBackward;
using kernels::pooling::RoiPoolForward;

constinit Kernel forward{"roi_pool/generic.cuh", "pooling::RoiPoolForward"};
constinit Kernel backward{"roi_pool/generic.cuh", "pooling::RoiPoolBackward"};

auto problem_of(const Call& call, const kernels::pooling::RoiPoolProblem& own = {}) {
  return pooling::Problem<kernels::pooling::RoiPoolProblem>::of(call, /*channel_group=*/4, own);
}

void check_argmax_forward(const Arguments& arguments) {
  pooling::check_forward(arguments);
  const Tensor& input = arguments.tensor("input");
  if (!fits_in_32_bits(input.sizes[2] * input.sizes[3])) {
    fail(ErrorKind::value, "an int32 argmax cannot address planes of ", input.sizes[2], " by ", input.sizes[3]);
  }
}

}  // namespace

void define(std::vector<Operator>& operators) {
  operators.push_back({
      .signature =
          parse_signature("roi_pool(input: T[N, C, H, W], boxes: U[K, 5], output_height: int, output_width: int,"
                          " spatial_scale: float = 1) -> (output: T[K, C, output_height, output_width])"),
      .derivative = {"input = roi_pool_backward(grad_output, channels_last=input.is_channels_last, ...)"},
      .remedies = {pooling::kBoxesRemedy},
      .check = pooling::check_forward,
      .run = [](const Call& call) { pooling::run_forward<RoiPoolForward>(call, forward, problem_of(call)); },
      .common_calls = [] { return pooling::generic_calls(5, pooling::sample_forward); },
  });

  // It finds each maximum again, so that the forward pass has no indices to write.
  operators.push_back({
      .signature =
          parse_signature("roi_pool_backward(grad_output: T[K, C, PH, PW], boxes: U[K, 5], input: T[N, C, H, W],"
                          " spatial_scale: float = 1, channels_last: bool = false) -> (grad_input: T[N, C, H, W])"),
      .check =
          [](const Arguments& arguments) {
            const Tensor& grad = arguments.tensor("grad_output");
            const Tensor& input = arguments.tensor("input");
            pooling::check_sizes(arguments, grad.sizes[2], grad.sizes[3], input.sizes[2], input.sizes[3]);
          },
      .run =
          [](const Call& call) {
            const auto input = view_of<4>(call.arguments.tensor("input"));
            pooling::run_backward<RoiPoolBackward>(call, backward, problem_of(call, {.max_of = input}));
          },
      .common_calls =
          [] {
            return pooling::generic_calls(
                5, [](const Tensor& map, const Tensor& boxes) { return Values{map, boxes, map}; });
          },
  });

  // For stand-ins, whose backward pass gets indices instead of the input. mmcv's boxes are `unrounded`.
  operators.push_back({
      .signature =
          parse_signature("roi_pool_argmax(input: T[N, C, H, W], boxes: U[K, 5], output_height: int, output_width: int,"
                          " spatial_scale: float = 1, unrounded: bool = true)"
                          " -> (output: T[K, C, output_height, output_width],"
                          " argmax: int32[K, C, output_height, output_width])"),
      .check = check_argmax_forward,
      .run =
          [](const Call& call) {
            const auto argmax = view_of<4>(call.outputs[1]);
            const bool unrounded = call.arguments.flag("unrounded");
            pooling::run_forward<RoiPoolForward>(call, forward,
                                                 problem_of(call, {.argmax = argmax, .unrounded = unrounded}));
          },
  });

  operators.push_back({
      .signature = parse_signature(
          "roi_pool_argmax_backward(grad_output: T[K, C, PH, PW], boxes: U[K, 5], argmax: int32[K, C, PH, PW],"
          " batch: int, height: int, width: int, spatial_scale: float = 1)"
          " -> (grad_input: T[batch, C, height, width])"),
      .check = pooling::check_backward,
      .run =
          [](const Call& call) {
            const auto argmax = view_of<4>(call.arguments.tensor("argmax"));
            pooling::run_backward<RoiPoolBackward>(call, backward, problem_of(call, {.argmax = argmax}));
          },
  });
}

}  // namespace jitops::ops::roi_pool
