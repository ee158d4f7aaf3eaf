// The elementwise parts of mmcv's sigmoid_focal_loss. Its Python code reduces, and applies the incoming gradient.
#include "dispatch/family.hpp"
#include "focal_loss/generic.cuh"

namespace jitops::ops::focal_loss {
namespace {

using namespace kernels::focal_loss;

constinit Kernel elementwise{"focal_loss/generic.cuh", "focal_loss::Elementwise"};

template <bool kDerivative>
void run(const Call& call) {
  const Arguments& arguments = call.arguments;
  const Tensor& logits = arguments.tensor("input");
  const Losses params{.logits = view_of<2>(logits),
                      .targets = view_of<1>(arguments.tensor("target")),
                      .class_weights = any_float_view_of<1>(arguments.optional_tensor("weight")),
                      .result = view_of<2>(call.outputs[0]),
                      .gamma = arguments.real("gamma"),
                      .alpha = arguments.real("alpha"),
                      .derivative = kDerivative};
  with_float_type(logits.dtype, [&]<class T>() {
    run_loop<Elementwise<T>>(call, elementwise(logits.dtype), params, logits.elements(), 40);
  });
}

std::vector<SampleCall> common_calls() {
  std::vector<SampleCall> calls;
  calls.reserve(kFloatDtypes.size());
  for (const Dtype dtype : kFloatDtypes) {
    calls.push_back({{sample_tensor(dtype, {64, 80}), sample_tensor(Dtype::int64, {64})}});
  }
  return calls;
}

constexpr std::string_view kInputs =
    "input: T[N, C], target: int64[N], weight: U[C]?, gamma: float = 2, alpha: float = 0.25";

}  // namespace

void define(std::vector<Operator>& operators) {
  operators.push_back({
      .signature = concat("sigmoid_focal_loss(", kInputs, ") -> (output: T[N, C])"),
      .run = run<false>,
      .common_calls = common_calls,
  });

  operators.push_back({
      .signature = concat("sigmoid_focal_loss_backward(", kInputs, ") -> (grad_input: T[N, C])"),
      .run = run<true>,
      .common_calls = common_calls,
  });
}

}  // namespace jitops::ops::focal_loss
