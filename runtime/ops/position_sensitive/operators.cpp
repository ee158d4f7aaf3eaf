// ps_roi_align and ps_roi_pool, in which each bin has channels of its own.
#include "ops/shared/pooling.hpp"
#include "position_sensitive/align.cuh"
#include "position_sensitive/pool.cuh"

namespace jitops::ops::position_sensitive {
namespace {

using namespace kernels::pooling;

constinit Kernel align_forward{"position_sensitive/align.cuh", "pooling::PsRoiAlignForward"};
constinit Kernel align_backward{"position_sensitive/align.cuh", "pooling::PsRoiAlignBackward"};
constinit Kernel pool_forward{"position_sensitive/pool.cuh", "pooling::PsRoiPoolForward"};
constinit Kernel pool_backward{"position_sensitive/pool.cuh", "pooling::PsRoiPoolBackward"};

void check_forward(const Arguments& arguments) {
  pooling::check_forward(arguments);
  const int64_t bins = arguments.integer("output_height") * arguments.integer("output_width");
  if (const int64_t channels = arguments.tensor("input").sizes[1]; channels % bins != 0) {
    fail(ErrorKind::value, "input's channels must be a multiple of output_size's ", bins, " bins, got ", channels);
  }
}

template <template <class, class> class Body, Kernel& kKernel>
void run(const Call& call) {
  typename Body<float, float>::Params own{};
  if constexpr (requires { own.sampling_ratio; }) own.sampling_ratio = pooling::sampling_ratio_of(call.arguments);
  // Outputs have few channels, so items cannot afford to take several.
  // NOLINTNEXTLINE(*-redundant-parentheses): it misreads a reference that is a template argument
  pooling::run_generic<Body, kKernel>(call, pooling::Problem<decltype(own)>::of(call, /*channel_group=*/1, own));
}

std::vector<SampleCall> forward_calls() { return pooling::generic_calls(5, /*is_backward=*/false); }
std::vector<SampleCall> backward_calls() { return pooling::generic_calls(5, /*is_backward=*/true); }

}  // namespace

void define(std::vector<Operator>& operators) {
  operators.push_back({
      .signature = "ps_roi_align(input: T[N, C, H, W], boxes: U[K, 5], output_height: int, output_width: int,"
                   " spatial_scale: float = 1, sampling_ratio: int = -1, channels_last: bool = false)"
                   " -> (output: T[K, C // output_height // output_width, output_height, output_width])",
      .derivative =
          {"input = ps_roi_align_backward(grad_output, boxes, N, H, W, channels_last=input.is_channels_last, ...)"},
      .remedies = {pooling::kBoxesRemedy},
      .check = check_forward,
      .run = run<PsRoiAlignForward, align_forward>,
      .common_calls = forward_calls,
  });

  operators.push_back({
      .signature = "ps_roi_align_backward(grad_output: T[K, C, PH, PW], boxes: U[K, 5], batch: int, height: int,"
                   " width: int, spatial_scale: float = 1, sampling_ratio: int = -1, channels_last: bool = false)"
                   " -> (grad_input: T[batch, C * PH * PW, height, width])",
      .derivative = {"grad_output = ps_roi_align(grad_grad_input, boxes, PH, PW, "
                     "channels_last=grad_output.is_channels_last, ...)"},
      .check = pooling::check_backward,
      .run = run<PsRoiAlignBackward, align_backward>,
      .common_calls = backward_calls,
  });

  operators.push_back({
      .signature = "ps_roi_pool(input: T[N, C, H, W], boxes: U[K, 5], output_height: int, output_width: int,"
                   " spatial_scale: float = 1, channels_last: bool = false)"
                   " -> (output: T[K, C // output_height // output_width, output_height, output_width])",
      .derivative =
          {"input = ps_roi_pool_backward(grad_output, boxes, N, H, W, channels_last=input.is_channels_last, ...)"},
      .remedies = {pooling::kBoxesRemedy},
      .check = check_forward,
      .run = run<PsRoiPoolForward, pool_forward>,
      .common_calls = forward_calls,
  });

  operators.push_back({
      .signature = "ps_roi_pool_backward(grad_output: T[K, C, PH, PW], boxes: U[K, 5], batch: int, height: int,"
                   " width: int, spatial_scale: float = 1, channels_last: bool = false)"
                   " -> (grad_input: T[batch, C * PH * PW, height, width])",
      .derivative = {"grad_output = ps_roi_pool(grad_grad_input, boxes, PH, PW, "
                     "channels_last=grad_output.is_channels_last, ...)"},
      .check = pooling::check_backward,
      .run = run<PsRoiPoolBackward, pool_backward>,
      .common_calls = backward_calls,
  });
}

}  // namespace jitops::ops::position_sensitive
