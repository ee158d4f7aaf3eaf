// What the operators that pool boxes from a map share. They name their arguments alike: forward takes `input`,
// `boxes`, `output_height`, `output_width` and `spatial_scale`; backward has `grad_output` in place of the sizes.
#pragma once

#include <vector>

#include "ops/shared/gradient_sums.hpp"
#include "shared/pooling/loops.cuh"

namespace jitops::pooling {

inline constexpr ShapeRemedy kBoxesRemedy{"boxes", "add a batch column or pass a list with one tensor per image"};

// Throws unless the bins, the map, and any `spatial_scale` and `sampling_ratio` are within their limits.
void check_sizes(const Arguments& arguments, int64_t rows, int64_t columns, int64_t height, int64_t width);
void check_forward(const Arguments& arguments);

// For a backward pass that is told the input's `height` and `width`.
void check_backward(const Arguments& arguments);

// Only on the CPU, since it reads the boxes. A GPU kernel answers such a box with NaN.
void check_image_indices(const Call& call, const Tensor& boxes, int64_t images);

// 0 is adaptive.
inline int sampling_ratio_of(const Arguments& arguments) {
  return static_cast<int>(std::max<int64_t>(arguments.integer("sampling_ratio"), 0));
}

// One call for each generic kernel. The map serves as its own pooled gradient, of one bin.
std::vector<SampleCall> generic_calls(int64_t box_columns, bool is_backward);

// A call of an operator that is built on shared/pooling/loops.cuh.
template <class Params>
struct Problem {
  const Tensor& map;     // the input, or its gradient
  const Tensor& pooled;  // the output, or its gradient
  Precision precision;
  Params params;

  // `own` has the operator's own fields. An item of a generic kernel takes `channel_group` channels.
  static Problem of(const Call& call, int channel_group, Params own = {}) {
    const Arguments& arguments = call.arguments;
    const bool is_backward = arguments.takes("grad_output");
    const Tensor& map = is_backward ? call.outputs[0] : arguments.tensor("input");
    const Tensor& pooled = is_backward ? arguments.tensor("grad_output") : call.outputs[0];
    const Tensor& boxes = arguments.tensor("boxes");
    check_image_indices(call, boxes, map.sizes[0]);
    const bool ordered = is_backward && (call.backend.is_cpu() || call.options.deterministic);
    // Ordered items are few and long, and a GPU needs as many as it can get.
    if (ordered && !call.backend.is_cpu()) channel_group = 1;
    static_cast<kernels::pooling::Problem&>(own) = {
        any_float_view_of<2>(boxes),     view_of<4>(map), view_of<4>(pooled),
        arguments.real("spatial_scale"), channel_group,   ordered};
    return {map, pooled, Precision::of(pooled, boxes), own};
  }

  [[nodiscard]] Dtypes dtypes() const { return {precision.values, precision.coordinates}; }
};

// Calls add(params), whose map is then zeroed sums, and rounds those into the gradient.
template <class Params, class Add>
void add_up(const Call& call, const Tensor& gradient, Params params, const Add& add) {
  const GradientSums sums(call, gradient);
  params.map = view_of<4>(sums.tensor());
  add(params);
  sums.finish(call);
}

// Body is a Forward or a Backward of loops.cuh.
template <template <class, class> class Body, Kernel& kKernel>
void run_generic(const Call& call, const Problem<typename Body<float, float>::Params>& problem) {
  const auto run = [&](const auto& params, int64_t items) {
    constexpr int64_t kElementCost = 16;  // in memory accesses, as a guess at any roi
    if (items == 0 || problem.pooled.elements() == 0) return;
    // NOLINTNEXTLINE(*-redundant-parentheses): it misreads a reference that is a template argument
    run_loop<Body>(call, kKernel, problem.precision, params, items,
                   kElementCost * ceil_div(problem.pooled.elements(), items));
  };
  if constexpr (requires { Body<float, float>::items; }) {
    add_up(call, problem.map, problem.params, [&](const auto& params) {
      if (problem.map.elements() > 0) run(params, Body<float, float>::items(params));
    });
  } else {
    run(problem.params, problem.pooled.places() * problem.params.channel_groups());
  }
}

// The plan of a tuned backward pass that is one launch, and adds atomically.
template <class Params>
struct Scatter : OneLaunch<Params> {
  void launch(const Call& call, const auto& problem) const {
    add_up(call, problem.map, this->params, [&](const Params& completed) { this->kernel(call, completed); });
  }
};

}  // namespace jitops::pooling
