// deform_conv2d's signatures and limits. lowering.cpp and forward.cpp do the work.
#include "ops/deform_conv2d/problem.hpp"

namespace jitops::ops::deform_conv2d {
namespace {

using namespace kernels::deformable;

constexpr std::string_view kInputs =
    "input: T[N, C, H, W], offset: U[N, J, OH, OW], weight: V[O, CG, KH, KW], bias: B[O]?,"
    " mask: M[N, J // 2, OH, OW]?, stride_height: int = 1, stride_width: int = 1, padding_height: int = 0,"
    " padding_width: int = 0, dilation_height: int = 1, dilation_width: int = 1";

// grad_bias and grad_mask take the dtypes of the weight and the offset, since the bias and the mask may be absent.
constexpr std::string_view kGradients =
    ", want_grad_input: const bool = true, want_grad_offset: const bool = true, want_grad_weight: const bool = true,"
    " want_grad_bias: const bool = false, want_grad_mask: const bool = false, channels_last: bool = false,"
    " strict_bounds: bool = false) -> (grad_input: T[N, C, H, W]?, grad_offset: U[N, J, OH, OW]?,"
    " grad_weight: V[O, CG, KH, KW]?, grad_bias: V[O]?, grad_mask: U[N, J // 2, OH, OW]?)";

struct AxisNames {
  int dimension;
  std::string_view extent;
  std::string_view stride;
  std::string_view padding;
  std::string_view dilation;
};

constexpr AxisNames kRows{2, "height", "stride_height", "padding_height", "dilation_height"};
constexpr AxisNames kColumns{3, "width", "stride_width", "padding_width", "dilation_width"};

Axis checked_axis(const Arguments& arguments, const AxisNames& names) {
  arguments.require_range(names.stride, 1, kMaxSide);
  arguments.require_range(names.padding, 0, kMaxSide);
  arguments.require_range(names.dilation, 1, kMaxSide);
  const int64_t stride = arguments.integer(names.stride);
  const int64_t padding = arguments.integer(names.padding);
  const int64_t dilation = arguments.integer(names.dilation);
  const int64_t size = arguments.tensor("input").sizes[names.dimension];
  const int64_t taps = arguments.tensor("weight").sizes[names.dimension];
  const int64_t padded = size + (2 * padding);
  if (padded > kMaxSide) {
    fail(ErrorKind::value, "input's ", names.extent, " with its padding may be at most ", kMaxSide, ", got ", padded);
  }
  if (taps > padded || (taps - 1) * dilation >= padded) {
    fail(ErrorKind::value, "a weight of ", names.extent, " ", taps, " with dilation ", dilation,
         " does not fit in input's ", names.extent, ", which is ", padded, " with its padding");
  }
  const int64_t outputs = ((padded - ((taps - 1) * dilation) - 1) / stride) + 1;
  if (const Tensor& offset = arguments.tensor("offset"); offset.sizes[names.dimension] != outputs) {
    fail(ErrorKind::value, "offset must have the output's ", names.extent, ", ", outputs, ", got ",
         shape_text(offset.shape()));
  }
  return {static_cast<int>(size), static_cast<int>(taps), static_cast<int>(stride), static_cast<int>(padding),
          static_cast<int>(dilation)};
}

void check(const Arguments& arguments) { static_cast<void>(ConvolutionShape(arguments)); }

void run_backward(const Call& call, const Tensor* direction) {
  if (call.arguments.flag("want_grad_input")) call.refuse_if_deterministic("the input's gradient");
  run_lowered_backward(call, direction);
}

// The 3 x 3 layers of a ResNet's last three stages. Half precision may come with float32 weights, from autocast.
template <bool kBackward>
std::vector<SampleCall> common_calls() {
  std::vector<SampleCall> calls;
  const auto add = [&](Dtype dtype, Dtype weight_dtype, int64_t channels) {
    const Tensor input = sample_tensor(dtype, {2, channels, 34, 34});
    const Tensor offset = sample_tensor(dtype, {2, 18, 32, 32});
    const Tensor weight = sample_tensor(weight_dtype, {channels, channels, 3, 3});
    calls.push_back({kBackward ? Values{sample_tensor(dtype, {2, channels, 32, 32}), input, offset, weight}
                               : Values{input, offset, weight}});
  };
  for (const Dtype dtype : kFloatDtypes) {
    for (const int64_t channels : {128, 256, 512}) add(dtype, widened(dtype), channels);
  }
  if constexpr (!kBackward) {
    // Narrow layers take the direct kernel.
    for (const Dtype dtype : {Dtype::float32, Dtype::float16}) add(dtype, Dtype::float32, 16);
    // Those of video restoration take the implicit product.
    add(Dtype::float32, Dtype::float32, 64);
  }
  return calls;
}

}  // namespace

ConvolutionShape::ConvolutionShape(const Arguments& arguments) {
  const Tensor& input = arguments.tensor("input");
  const Tensor& offset = arguments.tensor("offset");
  const Tensor& weight = arguments.tensor("weight");
  if (weight.elements() == 0) fail(ErrorKind::value, "weight must not be empty, got ", shape_text(weight.shape()));
  rows = checked_axis(arguments, kRows);
  columns = checked_axis(arguments, kColumns);
  images = input.sizes[0];
  channels = input.sizes[1];
  filters = weight.sizes[0];
  places = offset.sizes[2] * offset.sizes[3];
  taps = weight.sizes[2] * weight.sizes[3];
  groups = channels / weight.sizes[1];
  offset_groups = offset.sizes[1] / (2 * taps);
  if (groups == 0 || channels % weight.sizes[1] != 0 || filters % groups != 0) {
    fail(ErrorKind::value, "weight must have shape [a multiple of groups, ", channels, " / groups, KH, KW], got ",
         shape_text(weight.shape()));
  }
  if (offset_groups == 0 || offset.sizes[1] % (2 * taps) != 0 || channels % offset_groups != 0) {
    fail(ErrorKind::value, "offset must have ", 2 * taps,
         " channels for each offset group, and those must divide input's ", channels, " channels, got ",
         shape_text(offset.shape()));
  }
}

Points<convolution> ConvolutionShape::points(const Tensor& offset, const Tensor* mask, int64_t first_place) const {
  return {rows,
          columns,
          Extent::of(offset.sizes[3]),
          Extent::of(columns.taps),
          first_place,
          any_float_view_of<4>(offset),
          any_float_view_of<4>(mask)};
}

void define(std::vector<Operator>& operators) {
  operators.push_back({
      .signature = concat("deform_conv2d(", kInputs, ") -> (output: T[N, O, OH, OW])"),
      .derivative = {"input, offset, weight, bias, mask = deform_conv2d_backward(grad_output, "
                     "channels_last=input.is_channels_last, ...)"},
      .check = check,
      .run = run_forward,
      .common_calls = common_calls<false>,
  });

  operators.push_back({
      .signature = concat("deform_conv2d_backward(grad_output: T[N, O, OH, OW], ", kInputs, kGradients),
      .derivative =
          {
              // The output is linear in all but the offsets, so each gradient's own gradient takes that input's place.
              "grad_output = deform_conv2d(input=grad_grad_input, bias=none, ...)",
              "_, offset, weight, _, mask = deform_conv2d_backward(input=grad_grad_input, ...)",
              "grad_output = deform_conv2d(weight=grad_grad_weight, bias=none, ...)",
              "input, offset, _, _, mask = deform_conv2d_backward(weight=grad_grad_weight, ...)",
              "grad_output = deform_conv2d(weight=weight.zeros, bias=grad_grad_bias, ...)",
              "grad_output = deform_conv2d(mask=grad_grad_mask, bias=none, ...)",
              "input, offset, weight, _, _ = deform_conv2d_backward(mask=grad_grad_mask, ...)",
              "grad_output = deform_conv2d_directed(grad_grad_offset, ...)",
              "input, offset, weight, _, mask = deform_conv2d_directed_backward(grad_grad_offset, ...)",
          },
      .check = check,
      .run = [](const Call& call) { run_backward(call, nullptr); },
      .common_calls = common_calls<true>,
  });

  // The derivatives of those two as the offsets move in a direction. They use the generic kernels of the first two.
  operators.push_back({
      .signature =
          concat("deform_conv2d_directed(direction: U[N, J, OH, OW], ", kInputs, ") -> (output: T[N, O, OH, OW])"),
      .derivative =
          {
              "input, offset, weight, _, mask = deform_conv2d_directed_backward(direction, grad_output, ...)",
              "_, direction, _, _, _ = deform_conv2d_backward(grad_output, ...)",
          },
      .check = check,
      .run = [](const Call& call) { run_lowered_forward(call, &call.arguments.tensor("direction")); },
  });

  operators.push_back({
      .signature = concat("deform_conv2d_directed_backward(direction: U[N, J, OH, OW], grad_output: T[N, O, OH, OW], ",
                          kInputs, kGradients),
      // Forward mode over reverse mode needs the direction's gradient. The last rule refuses all others.
      .derivative =
          {
              "_, direction, _, _, _ = deform_conv2d_backward(input=grad_grad_input, ...)",
              "_, direction, _, _, _ = deform_conv2d_backward(weight=grad_grad_weight, ...)",
              "_, direction, _, _, _ = deform_conv2d_backward(mask=grad_grad_mask, ...)",
              "_, direction, _, _, _ = deform_conv2d_directed_backward(grad_grad_offset, ...)",
              "grad_output, input, offset, weight, mask = deform_conv2d_directed_backward(...) unless direction",
          },
      .check = check,
      .run = [](const Call& call) { run_backward(call, &call.arguments.tensor("direction")); },
  });
}

}  // namespace jitops::ops::deform_conv2d
