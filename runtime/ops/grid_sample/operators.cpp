// grid_sample's signatures and limits. The other files here launch the kernels.
#include "ops/grid_sample/problem.hpp"

namespace jitops::ops::grid_sample {
namespace {

using kernels::grid_sample::Mode;
using kernels::grid_sample::Padding;
using kernels::grid_sample::Rules;

constexpr int64_t kMaxMapSide = int64_t{1} << 30;

Rules rules_of(const Arguments& arguments) {
  return {static_cast<Mode>(arguments.integer("mode")), static_cast<Padding>(arguments.integer("padding_mode")),
          arguments.flag("align_corners")};
}

void check_sampling(const Arguments& arguments, int64_t height, int64_t width) {
  arguments.require_range("mode", 0, 2);
  arguments.require_range("padding_mode", 0, 2);
  if (std::max(height, width) > kMaxMapSide) {
    fail(ErrorKind::value, "input's height and width may be at most ", kMaxMapSide, ", got ", height, " and ", width);
  }
}

void check_backward(const Arguments& arguments) {
  check_sampling(arguments, arguments.integer("height"), arguments.integer("width"));
  if (arguments.flag("want_grad_grid") && arguments.optional_tensor("input") == nullptr) {
    fail(ErrorKind::value, "input must be given when grad_grid is wanted");
  }
}

void run_forward(const Call& call) {
  const Arguments& arguments = call.arguments;
  const GridSample problem{arguments.tensor("input"), arguments.tensor("grid"), call.outputs[0],
                           arguments.optional_tensor("direction"), rules_of(arguments)};
  launch_forward(call, problem);
}

void run_backward(const Call& call) {
  const Arguments& arguments = call.arguments;
  const bool wants_input = arguments.flag("want_grad_input");
  const bool wants_grid = arguments.flag("want_grad_grid");
  const GridSample problem{wants_grid ? arguments.tensor("input") : call.outputs[0],
                           arguments.tensor("grid"),
                           arguments.tensor("grad_output"),
                           arguments.optional_tensor("direction"),
                           rules_of(arguments),
                           wants_input ? call.outputs.data() : nullptr,
                           wants_grid ? &call.outputs[1] : nullptr};
  if (wants_input) call.refuse_if_deterministic("the input's gradient");
  launch_backward(call, problem);
}

// One bilinear call of each kind that is worth prebuilding.
template <bool kIsBackward>
std::vector<SampleCall> common_calls() {
  std::vector<SampleCall> calls;
  const auto add = [&](Dtype values, Dtype coordinates, int64_t channels, Layout layout, bool tuned,
                       int64_t rows = 64) {
    const int64_t columns = channels == 1 ? 1 : 64;  // a mask is sampled at a list of points
    const Tensor input = sample_tensor(values, {8, channels, 64, 64}, layout);
    const Tensor grid = sample_tensor(coordinates, {8, rows, columns, 2});
    const bool last = layout == Layout::channels_last;
    if (!kIsBackward) return calls.push_back({{input, grid, Value(), Value(), false, last}, tuned});
    const Tensor grad = sample_tensor(values, {8, channels, rows, columns}, layout);
    // Masks are sampled at fixed points, and fixed images are warped by a learned flow.
    for (const auto& [wants_input, wants_grid] : {std::pair{true, true}, {channels != 3, channels != 1}}) {
      calls.push_back({{grad, grid, input, 64, 64, wants_input, wants_grid, Value(), Value(), false, last}, tuned});
    }
  };
  for (const Dtype dtype : kFloatDtypes) {
    for (const Dtype coordinates : {Dtype::float32, Dtype::float64})
      add(dtype, coordinates, 8, Layout::contiguous, false);
  }
  for (const Dtype dtype : {Dtype::float16, Dtype::bfloat16, Dtype::float32}) {
    for (const Layout layout : {Layout::contiguous, Layout::channels_last})
      add(dtype, Dtype::float32, 64, layout, true);
  }
  // Masks, flows and images.
  for (const int64_t channels : {1, 2, 3, 4}) add(Dtype::float32, Dtype::float32, channels, Layout::contiguous, true);
  add(Dtype::float32, Dtype::float32, 1, Layout::contiguous, true, 12544);
  // RAFT's lookups, PointRend's points in boxes and EG3D's points along rays.
  using Sizes = std::array<int64_t, 4>;
  for (const auto& [images, channels, rows, columns] :
       {Sizes{10'000, 1, 9, 9}, {2, 256, 128, 196}, {12, 32, 1, 100'000}}) {
    const Tensor input = sample_tensor(Dtype::float32, {images, channels, 64, 64});
    const Tensor grid = sample_tensor(Dtype::float32, {images, rows, columns, 2});
    const Tensor grad = sample_tensor(Dtype::float32, {images, channels, rows, columns});
    calls.push_back({kIsBackward ? Values{grad, grid, input, 64, 64, true, false} : Values{input, grid}});
  }
  return calls;
}

}  // namespace

void define(std::vector<Operator>& operators) {
  operators.push_back({
      .signature = "grid_sample(input: T[N, C, H, W], grid: U[N, OH, OW, 2], mode: const int = 0,"
                   " padding_mode: const int = 0, align_corners: bool = false, channels_last: bool = false,"
                   " direction: U[N, OH, OW, 2]?) -> (output: T[N, C, OH, OW])",
      .derivative =
          {
              "input, grid = grid_sample_backward(grad_output, grid, input if grid, H, W, "
              "channels_last=input.is_channels_last, ...)",
              "_, direction = grid_sample_backward(grad_output, grid, input, H, W, direction=none, ...)",
          },
      .remedies = {{"input", "volumes have five dimensions, and go to grid_sample_3d"}},
      .check =
          [](const Arguments& arguments) {
            const Tensor& input = arguments.tensor("input");
            check_sampling(arguments, input.sizes[2], input.sizes[3]);
          },
      .run = run_forward,
      .common_calls = common_calls<false>,
  });

  operators.push_back({
      .signature = "grid_sample_backward(grad_output: T[N, C, OH, OW], grid: U[N, OH, OW, 2],"
                   " input: T[N, C, height, width]?, height: int, width: int, want_grad_input: const bool,"
                   " want_grad_grid: const bool, mode: const int = 0, padding_mode: const int = 0,"
                   " align_corners: bool = false, channels_last: bool = false, direction: U[N, OH, OW, 2]?)"
                   " -> (grad_input: T[N, C, height, width]?, grad_grid: U[N, OH, OW, 2]?)",
      .derivative =
          {
              // grad_input is linear in grad_output, so its derivatives are those of a sampling of its own gradient.
              "grad_output = grid_sample(grad_grad_input, channels_last=grad_output.is_channels_last, ...)",
              "_, grid = grid_sample_backward(input=grad_grad_input, ...)",
              "_, direction = grid_sample_backward(input=grad_grad_input, direction=none, ...)",
              // Those of grad_grid are the derivatives of the input's sampling, along grad_grid's own gradient.
              // NOLINTNEXTLINE(*-missing-comma)
              "grad_output = grid_sample(direction=grad_grad_grid, channels_last=grad_output.is_channels_last, ...) "
              "unless direction",
              "input, grid = grid_sample_backward(direction=grad_grad_grid, ...) unless direction",
              "_, direction = grid_sample_backward(direction=grad_grad_grid, ...)",
          },
      .check = check_backward,
      .run = run_backward,
      .common_calls = common_calls<true>,
  });
}

}  // namespace jitops::ops::grid_sample
