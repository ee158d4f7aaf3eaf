#include "ops/shared/pooling.hpp"
#include "roi_pool/generic.cuh"

namespace jitops::ops::roi_pool {
namespace {

using namespace kernels::pooling;

struct PlanesConfig {
  Constant values, channels, backward;
};

constinit Kernel forward{"roi_pool/generic.cuh", "pooling::RoiPoolForward"};
constinit Kernel backward{"roi_pool/generic.cuh", "pooling::RoiPoolBackward"};
constinit TunedKernel<RoiPoolPlanesParams, PlanesConfig> in_planes{"roi_pool/planes.cuh", "pooling::RoiPoolPlanes"};

struct Pooling : pooling::Problem<RoiPoolProblem> {
  int64_t most_shared_bytes;
};

template <bool kBackward>
int64_t shared_bytes(const Pooling& problem, int channels) {
  return problem.map.sizes[2] * problem.map.sizes[3] * channels * int64_t{sizeof(float)} * (kBackward ? 2 : 1);
}

// The most planes that a block can hold while every SM still has a block.
template <bool kBackward>
int planes_in_block(const Pooling& problem, GpuSize gpu) {
  const Tensor& map = problem.map;
  for (const int channels : {4, 2}) {
    const bool leaves_sms_idle = 8 * map.sizes[0] * map.sizes[1] < int64_t{7} * channels * gpu.sms;
    if (map.sizes[1] % channels == 0 && !leaves_sms_idle &&
        shared_bytes<kBackward>(problem, channels) <= gpu.shared_bytes)
      return channels;
  }
  return 1;
}

template <bool kBackward>
bool suits_planes(const Pooling& problem) {
  const Tensor& pooled = problem.pooled;
  if (kBackward && (problem.params.ordered || problem.params.argmax.data != nullptr)) return false;
  return problem.precision.coordinates == Dtype::float32 && problem.map.elements() > 0 && pooled.elements() > 0 &&
         fits_in_32_bits(pooled.places(), {.overshoot = kPlaneThreads}) &&
         shared_bytes<kBackward>(problem, 1) <= problem.most_shared_bytes;
}

// There must be enough planes to occupy the GPU, and enough bins to repay reading them whole.
bool repays_planes(const Pooling& problem, GpuSize gpu) {
  const Tensor& map = problem.map;
  return 2 * map.sizes[0] * map.sizes[1] >= gpu.sms && 4 * problem.pooled.places() >= map.places();
}

template <bool kBackward>
OneLaunch<RoiPoolPlanesParams> plan_planes(const Pooling& problem, GpuSize gpu) {
  const Tensor& map = problem.map;
  const Tensor& pooled = problem.pooled;
  const int channels = planes_in_block<kBackward>(problem, gpu);
  const Grid grid{.blocks = map.sizes[0] * map.sizes[1] / channels,
                  .threads = kPlaneThreads,
                  .shared_bytes = shared_bytes<kBackward>(problem, channels)};
  return {in_planes.with({.values = map.dtype, .channels = channels, .backward = kBackward}, grid),
          {problem.params, Divisor::of(map.sizes[3]), Divisor::of(pooled.sizes[3]),
           Divisor::of(pooled.sizes[2] * pooled.sizes[3])}};
}

constexpr Candidate<Pooling> kForwardWays[]{
    {.name = "planes", .serves = suits_planes<false>, .pays = repays_planes, .attempt = planned_by<plan_planes<false>>},
    {.name = "generic", .attempt = fallback<pooling::run_generic<RoiPoolForward, forward>>},
};

constexpr Candidate<Pooling> kBackwardWays[]{
    {.name = "planes", .serves = suits_planes<true>, .pays = repays_planes, .attempt = planned_by<plan_planes<true>>},
    {.name = "generic", .attempt = fallback<pooling::run_generic<RoiPoolBackward, backward>>},
};

Pooling problem_of(const Call& call, const RoiPoolProblem& own) {
  return {Pooling::of(call, /*channel_group=*/4, own), call.backend.gpu_size().shared_bytes};
}

void run_forward(const Call& call) {
  RoiPoolProblem own{};
  if (call.outputs.size() == 2)
    own = {.argmax = view_of<4>(call.outputs[1]), .unrounded = call.arguments.flag("unrounded")};
  run_best(call, "roi_pool", kForwardWays, problem_of(call, own));
}

void run_backward(const Call& call) {
  RoiPoolProblem own{};
  const bool is_noted = call.arguments.takes("argmax");
  (is_noted ? own.argmax : own.max_of) = view_of<4>(call.arguments.tensor(is_noted ? "argmax" : "input"));
  run_best(call, "roi_pool backward", kBackwardWays, problem_of(call, own));
}

void check_argmax_forward(const Arguments& arguments) {
  pooling::check_forward(arguments);
  const Tensor& input = arguments.tensor("input");
  if (!fits_in_32_bits(input.sizes[2] * input.sizes[3])) {
    fail(ErrorKind::value, "an int32 argmax cannot address planes of ", input.sizes[2], " by ", input.sizes[3]);
  }
}

// The generic kernels, and the tuned one for Faster R-CNN's map.
std::vector<SampleCall> forward_calls() {
  std::vector<SampleCall> calls = pooling::generic_calls(5, /*is_backward=*/false);
  calls.push_back({{sample_tensor(Dtype::float32, {2, 512, 50, 84}), sample_tensor(Dtype::float32, {512, 5}), 7, 7}});
  return calls;
}

std::vector<SampleCall> backward_calls() {
  std::vector<SampleCall> calls = pooling::generic_calls(5, /*is_backward=*/true);
  for (SampleCall& call : calls) call.values = {call.values[0], call.values[1], call.values[0]};
  calls.push_back({{sample_tensor(Dtype::float32, {512, 512, 7, 7}), sample_tensor(Dtype::float32, {512, 5}),
                    sample_tensor(Dtype::float32, {2, 512, 50, 84})}});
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
      .common_calls = forward_calls,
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
