// ps_roi_align and ps_roi_pool, in which each bin has channels of its own.
#include "ops/position_sensitive.hpp"

#include "core/error.hpp"
#include "ops/pooling_launch.hpp"
#include "pooling/ps_roi_align.cuh"
#include "pooling/whole_pixels.cuh"

namespace jitops {
namespace {

using namespace kernels::pooling;

constinit Kernel align_forward{"pooling/ps_roi_align.cuh", "pooling::PsRoiAlignForward"};
constinit Kernel align_backward{"pooling/ps_roi_align.cuh", "pooling::PsRoiAlignBackward"};
constinit Kernel pool_forward{"pooling/whole_pixels.cuh", "pooling::PsRoiPoolForward"};
constinit Kernel pool_backward{"pooling/whole_pixels.cuh", "pooling::PsRoiPoolBackward"};

// Outputs have few channels, so items cannot afford to take several.
constexpr Problem kOneChannelEach{.channel_group = 1};

void check_forward(const Arguments& arguments) {
  pooling::check_forward(arguments);
  const int64_t bins = arguments.integer("output_height") * arguments.integer("output_width");
  if (const int64_t channels = arguments.tensor("input").sizes[1]; channels % bins != 0) {
    fail(ErrorKind::value, "input's channels must be a multiple of output_size's ", bins, " bins, got ", channels);
  }
}

Problem with_sampling_ratio(const Call& call) {
  Problem problem = kOneChannelEach;
  problem.sampling_ratio = static_cast<int>(std::max<int64_t>(call.arguments.integer("sampling_ratio"), 0));
  return problem;
}

std::vector<SampleCall> forward_calls() { return pooling::generic_calls(5, pooling::sample_forward); }
std::vector<SampleCall> backward_calls() { return pooling::generic_calls(5, pooling::sample_backward); }

}  // namespace

Operator ps_roi_align_operator() {
  return {
      .signature =
          parse_signature("ps_roi_align(input: T[N, C, H, W], boxes: U[K, 5], output_height: int, output_width: int,"
                          " spatial_scale: float = 1, sampling_ratio: int = -1, channels_last: bool = false)"
                          " -> (output: T[K, C // output_height // output_width, output_height, output_width])"),
      .remedies = {pooling::kBoxesRemedy},
      .check = check_forward,
      .run =
          [](const Call& call) {
            pooling::run_forward<PsRoiAlignForward>(call, align_forward, with_sampling_ratio(call));
          },
      .common_calls = forward_calls,
  };
}

Operator ps_roi_align_backward_operator() {
  return {
      .signature = parse_signature(
          "ps_roi_align_backward(grad_output: T[K, C, PH, PW], boxes: U[K, 5], batch: int, height: int, width: int,"
          " spatial_scale: float = 1, sampling_ratio: int = -1, channels_last: bool = false)"
          " -> (grad_input: T[batch, C * PH * PW, height, width])"),
      .check = pooling::check_backward,
      .run =
          [](const Call& call) {
            pooling::run_backward<PsRoiAlignBackward>(call, align_backward, with_sampling_ratio(call));
          },
      .common_calls = backward_calls,
  };
}

Operator ps_roi_pool_operator() {
  return {
      .signature =
          parse_signature("ps_roi_pool(input: T[N, C, H, W], boxes: U[K, 5], output_height: int, output_width: int,"
                          " spatial_scale: float = 1, channels_last: bool = false)"
                          " -> (output: T[K, C // output_height // output_width, output_height, output_width])"),
      .remedies = {pooling::kBoxesRemedy},
      .check = check_forward,
      .run = [](const Call& call) { pooling::run_forward<PsRoiPoolForward>(call, pool_forward, kOneChannelEach); },
      .common_calls = forward_calls,
  };
}

Operator ps_roi_pool_backward_operator() {
  return {
      .signature = parse_signature(
          "ps_roi_pool_backward(grad_output: T[K, C, PH, PW], boxes: U[K, 5], batch: int, height: int, width: int,"
          " spatial_scale: float = 1, channels_last: bool = false) -> (grad_input: T[batch, C * PH * PW, height, "
          "width])"),
      .check = pooling::check_backward,
      .run = [](const Call& call) { pooling::run_backward<PsRoiPoolBackward>(call, pool_backward, kOneChannelEach); },
      .common_calls = backward_calls,
  };
}

}  // namespace jitops
