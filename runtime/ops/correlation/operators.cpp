// correlation's signatures, limits and generic kernels.
#include "correlation/generic.cuh"
#include "ops/correlation/problem.hpp"

namespace jitops::ops::correlation {
namespace {

constinit Kernel generic_forward{"correlation/generic.cuh", "correlation::Forward"};
constinit Kernel generic_backward{"correlation/generic.cuh", "correlation::Backward"};

constexpr int64_t kLargestSetting = 1 << 14;

constexpr std::string_view kInputs =
    "input1: T[N, C, H, W], input2: T[N, C, H, W], max_displacement: int = 1, kernel_height: int = 1,"
    " kernel_width: int = 1, stride_height: int = 1, stride_width: int = 1, padding_height: int = 0,"
    " padding_width: int = 0, dilation_height: int = 1, dilation_width: int = 1, step_height: int = 1,"
    " step_width: int = 1";

constexpr std::string_view kOutput =
    "T[N, 2 * max_displacement + 1, 2 * max_displacement + 1,"
    " (H + 2 * padding_height - dilation_height * (kernel_height - 1) - 1) // stride_height + 1,"
    " (W + 2 * padding_width - dilation_width * (kernel_width - 1) - 1) // stride_width + 1]";

struct AxisNames {
  int dimension;
  std::string_view extent, kernel, stride, padding, dilation, step;
};

constexpr AxisNames kRows{
    2, "height", "kernel_height", "stride_height", "padding_height", "dilation_height", "step_height"};
constexpr AxisNames kColumns{3,           "width", "kernel_width", "stride_width", "padding_width", "dilation_width",
                             "step_width"};

Axis checked_axis(const Arguments& arguments, const AxisNames& names) {
  const auto setting = [&](std::string_view name, int64_t least) {
    arguments.require_range(name, least, kLargestSetting);
    return static_cast<int>(arguments.integer(name));
  };
  Axis axis{.pixels = arguments.tensor("input1").sizes[names.dimension],
            .kernel = setting(names.kernel, 1),
            .radius = setting("max_displacement", 0),
            .stride = setting(names.stride, 1),
            .padding = setting(names.padding, 0),
            .dilation = setting(names.dilation, 1),
            .step = setting(names.step, 1)};
  const int64_t padded = axis.pixels + (2 * axis.padding);
  const int64_t window = (axis.dilation * (axis.kernel - 1)) + 1;
  if (window > padded) {
    fail(ErrorKind::value, "a window of ", names.extent, " ", window, " does not fit in the inputs' ", names.extent,
         ", which is ", padded, " with its padding");
  }
  axis.windows = ((padded - window) / axis.stride) + 1;
  return axis;
}

Geometry geometry_of(const Arguments& arguments) {
  return {checked_axis(arguments, kRows), checked_axis(arguments, kColumns)};
}

void check(const Arguments& arguments) { static_cast<void>(geometry_of(arguments)); }

int64_t window_pixels(const Geometry& geometry) { return int64_t{geometry.rows.kernel} * geometry.columns.kernel; }

void run_generic_forward(const Call& call, const Problem& problem) {
  const Tensor& output = problem.output;
  const ForwardParams params{problem.geometry, view_of<4>(problem.input1), view_of<4>(problem.input2),
                             view_of<5>(output)};
  const int64_t items = output.elements() / output.sizes[2] * ceil_div(output.sizes[2], kDisplacementGroup);
  const int64_t cost = window_pixels(problem.geometry) * (problem.input1.sizes[1] + 1) * kDisplacementGroup;
  with_float_type(output.dtype,
                  [&]<class T>() { run_loop<Forward<T>>(call, generic_forward(output.dtype), params, items, cost); });
}

void run_generic_backward(const Call& call, const Problem& problem) {
  const Tensor& grad = problem.output;
  const int64_t items = problem.input1.places() * ceil_div(problem.input1.sizes[1], kChannelGroup);
  const int64_t cost = grad.sizes[1] * grad.sizes[2] * (window_pixels(problem.geometry) + kChannelGroup);
  for (const bool of_input2 : {false, true}) {
    const Tensor* gradient = problem.gradients[of_input2 ? 1 : 0];
    if (gradient == nullptr) continue;
    const BackwardParams params{problem.geometry, view_of<5>(grad),
                                view_of<4>(of_input2 ? problem.input1 : problem.input2), view_of<4>(*gradient),
                                of_input2};
    with_float_type(grad.dtype,
                    [&]<class T>() { run_loop<Backward<T>>(call, generic_backward(grad.dtype), params, items, cost); });
  }
}

Problem problem_of(const Arguments& arguments, const Tensor& output) {
  return {geometry_of(arguments), arguments.tensor("input1"), arguments.tensor("input2"), output};
}

void run_forward(const Call& call) {
  if (call.outputs[0].elements() == 0) return;
  const Candidate<Problem> candidates[]{tiled_forward, {.name = "generic", .attempt = fallback<run_generic_forward>}};
  run_best(call, "correlation", candidates, problem_of(call.arguments, call.outputs[0]));
}

void run_backward(const Call& call) {
  Problem problem = problem_of(call.arguments, call.arguments.tensor("grad_output"));
  if (call.arguments.flag("want_grad_input1")) problem.gradients[0] = call.outputs.data();
  if (call.arguments.flag("want_grad_input2")) problem.gradients[1] = &call.outputs[1];
  if (problem.input1.elements() == 0 || problem.gradients == decltype(problem.gradients){}) return;
  const Candidate<Problem> candidates[]{tiled_backward, {.name = "generic", .attempt = fallback<run_generic_backward>}};
  run_best(call, "correlation backward", candidates, problem);
}

// PWC-Net's 9 x 9 displacements in each dtype. In float32 also FlowNetC's 21 x 21, and windows of 3 x 3.
template <bool kIsBackward>
std::vector<SampleCall> common_calls() {
  std::vector<SampleCall> calls;
  const auto add = [&](Dtype dtype, int64_t radius, int64_t step, int64_t kernel) {
    const Tensor input = sample_tensor(dtype, {8, 64, 48, 64});
    const Tensor grad = sample_tensor(dtype, {8, (2 * radius) + 1, (2 * radius) + 1, 49 - kernel, 65 - kernel});
    calls.push_back({kIsBackward ? Values{grad, input, input, radius, kernel, kernel, 1, 1, 0, 0, 1, 1, step, step}
                                 : Values{input, input, radius, kernel, kernel, 1, 1, 0, 0, 1, 1, step, step}});
  };
  for (const Dtype dtype : kFloatDtypes) add(dtype, 4, 1, 1);
  add(Dtype::float32, 10, 2, 1);
  add(Dtype::float32, 4, 1, 3);
  return calls;
}

}  // namespace

void define(std::vector<Operator>& operators) {
  operators.push_back({
      .signature = concat("correlation(", kInputs, ") -> (output: ", kOutput, ")"),
      .derivative = {"input1, input2 = correlation_backward(grad_output, ...)"},
      .check = check,
      .run = run_forward,
      .common_calls = common_calls<false>,
  });

  operators.push_back({
      .signature = concat("correlation_backward(grad_output: ", kOutput, ", ", kInputs,
                          ", want_grad_input1: bool = true, want_grad_input2: bool = true)"
                          " -> (grad_input1: T[N, C, H, W]?, grad_input2: T[N, C, H, W]?)"),
      // The output is linear in each input, so each gradient's own gradient takes that input's place.
      .derivative =
          {
              "grad_output = correlation(input1=grad_grad_input1, ...)",
              "_, input2 = correlation_backward(input1=grad_grad_input1, ...)",
              "grad_output = correlation(input2=grad_grad_input2, ...)",
              "input1, _ = correlation_backward(input2=grad_grad_input2, ...)",
          },
      .check = check,
      .run = run_backward,
      .common_calls = common_calls<true>,
  });
}

}  // namespace jitops::ops::correlation
