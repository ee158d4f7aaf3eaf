// The host's side of shared/pooling/loops.cuh. Its operators name their arguments alike: forward takes `input`,
// `boxes`, `output_height`, `output_width` and `spatial_scale`; backward has `grad_output` in place of the sizes.
#pragma once

#include <vector>

#include "dispatch/kernel_arguments.hpp"
#include "dispatch/operator.hpp"
#include "ops/shared/gradient_sums.hpp"
#include "shared/pooling/loops.cuh"

namespace jitops::pooling {

using kernels::pooling::Problem;

inline constexpr ShapeRemedy kBoxesRemedy{"boxes", "add a batch column or pass a list with one tensor per image"};

void check_forward(const Arguments& arguments);

// For a backward pass that is told the input's `height` and `width`.
void check_backward(const Arguments& arguments);

// Checks the image indices where it can, and completes what is particular to the operator.
Problem complete(const Call& call, Problem particular, const Tensor& map, const Tensor& pooled);

// One call for each generic kernel. The map serves as its own pooled gradient, of one bin.
using MakeCall = Values (*)(const Tensor& map, const Tensor& boxes);
std::vector<SampleCall> generic_calls(int64_t box_columns, MakeCall make);
Values sample_forward(const Tensor& map, const Tensor& boxes);
Values sample_backward(const Tensor& map, const Tensor& boxes);

// Returns false, having done nothing, unless a tuned kernel suits the call.
using TryTuned = bool (*)(const Call& call, const Problem& problem, const Tensor& map);

// Memory accesses per pooled element, as a guess at any roi.
inline constexpr int64_t kElementCost = 16;

template <template <class, class> class Body>
void run_forward(const Call& call, Kernel& kernel, const Problem& particular, TryTuned try_tuned = nullptr) {
  const Tensor& input = call.arguments.tensor("input");
  const Tensor& output = call.outputs[0];
  const Problem problem = complete(call, particular, input, output);
  if (output.elements() == 0 || (try_tuned != nullptr && try_tuned(call, problem, input))) return;
  const auto precision = Precision::of(output, call.arguments.tensor("boxes"));
  const int64_t items = output.sizes[0] * problem.channel_groups() * output.sizes[2] * output.sizes[3];
  precision.with_types([&]<class T, class Real>() {
    run_loop<Body<T, Real>>(call, kernel(precision.values, precision.coordinates), problem, items,
                            kElementCost * output.elements() / items);
  });
}

template <template <class, class> class Body>
void run_backward(const Call& call, Kernel& kernel, const Problem& particular, TryTuned try_tuned = nullptr) {
  const Tensor& grad = call.arguments.tensor("grad_output");
  const GradientSums sums(call, call.outputs[0]);
  Problem problem = complete(call, particular, sums.tensor(), grad);
  problem.ordered = call.backend.is_cpu() || call.options.deterministic;
  // Ordered items are few and long, and a GPU needs as many as it can get.
  if (problem.ordered && !call.backend.is_cpu()) problem.channel_group = 1;

  const bool has_work = grad.elements() > 0 && sums.tensor().elements() > 0;
  if (has_work && (try_tuned == nullptr || !try_tuned(call, problem, sums.tensor()))) {
    const auto precision = Precision::of(grad, call.arguments.tensor("boxes"));
    precision.with_types([&]<class T, class Real>() {
      const int64_t items = Body<T, Real>::items(problem);
      run_loop<Body<T, Real>>(call, kernel(precision.values, precision.coordinates), problem, items,
                              kElementCost * kernels::ceil_div(grad.elements(), items));
    });
  }
  sums.finish(call);
}

}  // namespace jitops::pooling
