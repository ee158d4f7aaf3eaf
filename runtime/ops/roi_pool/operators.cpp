#include "ops/shared/pooling.hpp"
#include "roi_pool/generic.cuh"

namespace jitops::ops::roi_pool {
namespace {

using namespace kernels::pooling;

constinit Kernel forward{"roi_pool/generic.cuh", "pooling::RoiPoolForward"};
constinit Kernel backward{"roi_pool/generic.cuh", "pooling::RoiPoolBackward"};

auto problem_of(const Call& call, const RoiPoolProblem& own) {
  return pooling::Problem<RoiPoolProblem>::of(call, /*channel_group=*/4, own);
}

void run_forward(const Call& call) {
  RoiPoolProblem own{};
  if (call.outputs.size() == 2)
    own = {.argmax = view_of<4>(call.outputs[1]), .unrounded = call.arguments.flag("unrounded")};
  pooling::run_generic<RoiPoolForward, forward>(call, problem_of(call, own));
}

void run_backward(const Call& call) {
  RoiPoolProblem own{};
  const bool is_noted = call.arguments.takes("argmax");
  (is_noted ? own.argmax : own.max_of) = view_of<4>(call.arguments.tensor(is_noted ? "argmax" : "input"));
  pooling::run_generic<RoiPoolBackward, backward>(call, problem_of(call, own));
}

void check_argmax_forward(const Arguments& arguments) {
  pooling::check_forward(arguments);
  const Tensor& input = arguments.tensor("input");
  if (!fits_in_32_bits(input.sizes[2] * input.sizes[3])) {
    fail(ErrorKind::value, "an int32 argmax cannot address planes of ", input.sizes[2], " by ", input.sizes[3]);
  }
}

std::vector<SampleCall> backward_calls() {
  std::vector<SampleCall> calls = pooling::generic_calls(5, /*is_backward=*/true);
  for (SampleCall& call : calls) call.values = {call.values[0], call.values[1], call.values[0]};
  return calls;
}

}  // namespace

void define(std::vector<Operator>& operators) {
  operators.push_back({
      .signature = "roi_pool(input: T[N, C, H, W], boxes: U[K, 5], output_height: int, output_width: int,"
                   " spatial_scale: float = 1) -> (output: T[K, C, output_height, output_width])",
      .derivative = {"input = roi_pool_backward(grad_output, channels_last=input.is_channels_last, ...)"},
      .remedies = {pooling::kBoxesRemedy},
      .check = pooling::check_forward,
      .run = run_forward,
      .common_calls = [] { return pooling::generic_calls(5, /*is_backward=*/false); },
  });

  // It finds each maximum again, so that the forward pass has no indices to write.
  operators.push_back({
      .signature = "roi_pool_backward(grad_output: T[K, C, PH, PW], boxes: U[K, 5], input: T[N, C, H, W],"
                   " spatial_scale: float = 1, channels_last: bool = false) -> (grad_input: T[N, C, H, W])",
      .check =
          [](const Arguments& arguments) {
            const Tensor& grad = arguments.tensor("grad_output");
            const Tensor& input = arguments.tensor("input");
            pooling::check_sizes(arguments, grad.sizes[2], grad.sizes[3], input.sizes[2], input.sizes[3]);
          },
      .run = run_backward,
      .common_calls = backward_calls,
  });

  // For stand-ins, whose backward pass gets indices instead of the input. mmcv's boxes are `unrounded`.
  operators.push_back({
      .signature = "roi_pool_argmax(input: T[N, C, H, W], boxes: U[K, 5], output_height: int, output_width: int,"
                   " spatial_scale: float = 1, unrounded: bool = true)"
                   " -> (output: T[K, C, output_height, output_width],"
                   " argmax: int32[K, C, output_height, output_width])",
      .check = check_argmax_forward,
      .run = run_forward,
  });

  operators.push_back({
      .signature = "roi_pool_argmax_backward(grad_output: T[K, C, PH, PW], boxes: U[K, 5], argmax: int32[K, C, PH, PW],"
                   " batch: int, height: int, width: int, spatial_scale: float = 1)"
                   " -> (grad_input: T[batch, C, height, width])",
      .check = pooling::check_backward,
      .run = run_backward,
  });
}

}  // namespace jitops::ops::roi_pool
