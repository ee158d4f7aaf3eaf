#include "grid_sample/generic.cuh"

#include "ops/grid_sample/problem.hpp"
#include "ops/shared/gradient_sums.hpp"

namespace jitops::ops::grid_sample {
namespace {

using namespace kernels::grid_sample;

constinit Kernel generic_forward{"grid_sample/generic.cuh", "grid_sample::Forward"};
constinit Kernel generic_input_gradient{"grid_sample/generic.cuh", "grid_sample::InputGradient"};
constinit Kernel generic_grid_gradient{"grid_sample/generic.cuh", "grid_sample::GridGradient"};

GenericParams generic_params(const GridSample& problem) {
  return {.map = view_of<4>(problem.map),
          .sampled = view_of<4>(problem.sampled),
          .grid = any_float_view_of<4>(problem.grid),
          .direction = any_float_view_of<4>(problem.direction),
          .grad_grid = any_float_view_of<4>(problem.grad_grid),
          .rules = problem.rules};
}

template <template <class, class> class Body>
void run_generic(const Call& call, Kernel& kernel, const GridSample& problem, const GenericParams& params,
                 int64_t items) {
  if (items == 0) return;
  const int taps = taps_of(problem.rules.mode);
  const int64_t item_cost = (problem.sampled.elements() / items * (taps * taps + 1)) + 16;
  run_loop<Body>(call, kernel, Precision::of(problem.sampled, problem.grid), params, items, item_cost);
}

int64_t points_per_image(const Tensor& sampled) { return sampled.sizes[2] * sampled.sizes[3]; }
int64_t channel_groups(const Tensor& sampled) { return sampled.sizes[0] * ceil_div(sampled.sizes[1], kChannelGroup); }

}  // namespace

void run_generic_forward(const Call& call, const GridSample& problem) {
  const int64_t items = channel_groups(problem.sampled) * points_per_image(problem.sampled);
  run_generic<Forward>(call, generic_forward, problem, generic_params(problem), items);
}

void run_generic_backward(const Call& call, const GridSample& problem) {
  GenericParams params = generic_params(problem);
  const int64_t points = points_per_image(problem.sampled);
  if (problem.grad_grid != nullptr) {
    run_generic<GridGradient>(call, generic_grid_gradient, problem, params, problem.sampled.sizes[0] * points);
  }
  if (problem.grad_input != nullptr) {
    const GradientSums sums(call, *problem.grad_input);
    params.map = view_of<4>(sums.tensor());
    params.ordered = call.backend.is_cpu();
    const int64_t items = channel_groups(problem.sampled) * (params.ordered ? std::min<int64_t>(points, 1) : points);
    run_generic<InputGradient>(call, generic_input_gradient, problem, params, items);
    sums.finish(call);
  }
}

}  // namespace jitops::ops::grid_sample
