// The signatures, limits and generic kernels of grid_sample on volumes.
#include "grid_sample_3d/generic.cuh"
#include "ops/grid_sample_3d/problem.hpp"

namespace jitops::ops::grid_sample_3d {
namespace {

constinit Kernel generic_forward{"grid_sample_3d/generic.cuh", "grid_sample_3d::Forward"};
constinit Kernel generic_input_gradient{"grid_sample_3d/generic.cuh", "grid_sample_3d::InputGradient"};
constinit Kernel generic_grid_gradient{"grid_sample_3d/generic.cuh", "grid_sample_3d::GridGradient"};

void check_sampling(const Arguments& arguments, int64_t longest_side) {
  constexpr int64_t kMaxSide = int64_t{1} << 30;
  if (arguments.integer("mode") == static_cast<int>(Mode::bicubic)) {
    fail(ErrorKind::value, "bicubic sampling needs an input of four dimensions, got five");
  }
  arguments.require_range("mode", 0, 1);
  arguments.require_range("padding_mode", 0, 2);
  if (longest_side > kMaxSide)
    fail(ErrorKind::value, "input's sides may be at most ", kMaxSide, ", got ", longest_side);
}

void check_forward(const Arguments& arguments) {
  check_sampling(arguments, std::ranges::max(arguments.tensor("input").shape().subspan(2)));
}

void check_backward(const Arguments& arguments) {
  check_sampling(arguments,
                 std::max({arguments.integer("depth"), arguments.integer("height"), arguments.integer("width")}));
  if (arguments.flag("want_grad_grid") && arguments.optional_tensor("input") == nullptr) {
    fail(ErrorKind::value, "input must be given when grad_grid is wanted");
  }
}

GenericParams generic_params(const Problem& problem) {
  return {view_of<5>(problem.volume),
          view_of<5>(problem.sampled),
          any_float_view_of<5>(problem.grid),
          any_float_view_of<5>(problem.direction),
          any_float_view_of<5>(problem.grad_grid),
          problem.rules};
}

template <template <class, class> class Body>
void run_generic(const Call& call, Kernel& kernel, const Problem& problem, const GenericParams& params,
                 int64_t items_per_image) {
  const int64_t items = problem.sampled.sizes[0] * items_per_image;
  if (items == 0) return;
  run_loop<Body>(call, kernel, Precision::of(problem.sampled, problem.grid), params, items,
                 (problem.sampled.elements() / items * 9) + 24);
}

void run_generic_forward(const Call& call, const Problem& problem) {
  run_generic<Forward>(call, generic_forward, problem, generic_params(problem),
                       ceil_div(problem.channels(), kChannelGroup) * voxels_per_image(problem.sampled));
}

void run_generic_backward(const Call& call, const Problem& problem) {
  GenericParams params = generic_params(problem);
  const int64_t points = voxels_per_image(problem.sampled);
  if (problem.grad_grid != nullptr) run_generic<GridGradient>(call, generic_grid_gradient, problem, params, points);
  if (problem.grad_input == nullptr) return;
  const GradientSums sums(call, *problem.grad_input);
  params.volume = view_of<5>(sums.tensor());
  params.ordered = call.backend.is_cpu();
  run_generic<InputGradient>(call, generic_input_gradient, problem, params,
                             ceil_div(problem.channels(), kChannelGroup) * (params.ordered ? 1 : points));
  sums.finish(call);
}

Problem problem_of(const Arguments& arguments, const Tensor& volume, const Tensor& sampled) {
  return {volume,
          arguments.tensor("grid"),
          sampled,
          arguments.optional_tensor("direction"),
          {static_cast<Mode>(arguments.integer("mode")), static_cast<Padding>(arguments.integer("padding_mode")),
           arguments.flag("align_corners")}};
}

void run_forward(const Call& call) {
  const Candidate<Problem> candidates[]{tiled_forward, {.name = "generic", .attempt = fallback<run_generic_forward>}};
  run_best(call, "grid_sample_3d", candidates,
           problem_of(call.arguments, call.arguments.tensor("input"), call.outputs[0]));
}

void run_backward(const Call& call) {
  const Arguments& arguments = call.arguments;
  const bool wants_input = arguments.flag("want_grad_input");
  const bool wants_grid = arguments.flag("want_grad_grid");
  if (!wants_input && !wants_grid) return;
  Problem problem =
      problem_of(arguments, wants_grid ? arguments.tensor("input") : call.outputs[0], arguments.tensor("grad_output"));
  if (wants_grid) problem.grad_grid = &call.outputs[1];
  if (wants_input) {
    call.refuse_if_deterministic("the input's gradient");
    problem.grad_input = call.outputs.data();
  }
  const Candidate<Problem> candidates[]{
      gather_backward, scatter_backward, {.name = "generic", .attempt = fallback<run_generic_backward>}};
  run_best(call, "grid_sample_3d backward", candidates, problem);
}

// Every generic kernel, and in float32 the tuned ones for scans, which get no gradient, and for features.
template <bool kIsBackward>
std::vector<SampleCall> common_calls() {
  std::vector<SampleCall> calls;
  const auto add = [&](Dtype values, Dtype coordinates, int64_t channels, bool tuned) {
    const Tensor volume = sample_tensor(values, {2, channels, 32, 64, 64});
    const Tensor grid = sample_tensor(coordinates, {2, 32, 64, 64, 3});
    calls.push_back(
        {kIsBackward ? Values{volume, grid, volume, 32, 64, 64, channels > 1, true} : Values{volume, grid}, tuned});
  };
  for (const Dtype dtype : kFloatDtypes) {
    for (const Dtype coordinates : {Dtype::float32, Dtype::float64}) add(dtype, coordinates, 8, false);
  }
  for (const int64_t channels : {1, 32}) add(Dtype::float32, Dtype::float32, channels, true);
  return calls;
}

}  // namespace

void define(std::vector<Operator>& operators) {
  operators.push_back({
      .signature = "grid_sample_3d(input: T[N, C, D, H, W], grid: U[N, OD, OH, OW, 3], mode: const int = 0,"
                   " padding_mode: const int = 0, align_corners: bool = false, direction: U[N, OD, OH, OW, 3]?)"
                   " -> (output: T[N, C, OD, OH, OW])",
      .derivative =
          {
              "input, grid = grid_sample_3d_backward(grad_output, grid, input if grid, D, H, W, ...)",
              "_, direction = grid_sample_3d_backward(grad_output, grid, input, D, H, W, direction=none, ...)",
          },
      .check = check_forward,
      .run = run_forward,
      .common_calls = common_calls<false>,
  });

  operators.push_back({
      .signature = "grid_sample_3d_backward(grad_output: T[N, C, OD, OH, OW], grid: U[N, OD, OH, OW, 3],"
                   " input: T[N, C, depth, height, width]?, depth: int, height: int, width: int,"
                   " want_grad_input: const bool, want_grad_grid: const bool, mode: const int = 0,"
                   " padding_mode: const int = 0, align_corners: bool = false, direction: U[N, OD, OH, OW, 3]?)"
                   " -> (grad_input: T[N, C, depth, height, width]?, grad_grid: U[N, OD, OH, OW, 3]?)",
      // As for grid_sample_backward.
      .derivative =
          {
              "grad_output = grid_sample_3d(grad_grad_input, ...)",
              "_, grid = grid_sample_3d_backward(input=grad_grad_input, ...)",
              "_, direction = grid_sample_3d_backward(input=grad_grad_input, direction=none, ...)",
              "grad_output = grid_sample_3d(direction=grad_grad_grid, ...) unless direction",
              "input, grid = grid_sample_3d_backward(direction=grad_grad_grid, ...) unless direction",
              "_, direction = grid_sample_3d_backward(direction=grad_grad_grid, ...)",
          },
      .check = check_backward,
      .run = run_backward,
      .common_calls = common_calls<true>,
  });
}

}  // namespace jitops::ops::grid_sample_3d
