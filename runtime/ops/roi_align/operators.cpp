// The signatures and limits of roi_align and multiscale_roi_align. The other files here choose the kernels.
#include <cmath>

#include "ops/roi_align/problem.hpp"
#include "ops/shared/pooling.hpp"

namespace jitops::ops::roi_align {
namespace {

void check_pyramid(const Arguments& arguments) {
  const auto require_positive = [](std::string_view name, double value) {
    if (!std::isfinite(value) || value <= 0) fail(ErrorKind::value, name, " must be positive and finite, got ", value);
  };
  const std::vector<double>& scales = arguments.list<double>("spatial_scales");
  for (const double scale : scales) require_positive("each of spatial_scales", scale);
  if (!std::ranges::is_sorted(scales, std::greater())) {
    fail(ErrorKind::value, "spatial_scales must start with the finest level and descend, got ", join(scales, ", "));
  }
  require_positive("canonical_scale", arguments.real("canonical_scale"));
  if (arguments.takes("grad_output")) {
    const Tensor& grad = arguments.tensor("grad_output");
    const auto largest = [&](std::string_view name) { return std::ranges::max(arguments.list<int64_t>(name)); };
    return pooling::check_sizes(arguments, grad.sizes[2], grad.sizes[3], largest("heights"), largest("widths"));
  }
  for (const Tensor& map : arguments.list<Tensor>("features")) {
    pooling::check_sizes(arguments, arguments.integer("output_height"), arguments.integer("output_width"), map.sizes[2],
                         map.sizes[3]);
  }
}

enum class Form : uint8_t { plain, argmax, legacy, pyramid };

template <Form kForm>
RoiAlign problem_of(const Arguments& arguments, std::span<const Tensor> maps, const Tensor& pooled) {
  RoiAlign problem{.maps = maps, .boxes = arguments.tensor("boxes"), .pooled = pooled};
  problem.max_of = kForm == Form::plain ? arguments.optional_tensor("max_of") : nullptr;
  problem.sampling_ratio = pooling::sampling_ratio_of(arguments);
  problem.inclusive = kForm == Form::legacy;
  problem.aligned = !problem.inclusive && arguments.flag("aligned");
  if constexpr (kForm == Form::pyramid) {
    static_assert(kMaxLevels >= kMaxListLength);
    std::ranges::copy(arguments.list<double>("spatial_scales"), problem.scales.begin());
    problem.canonical_scale = arguments.real("canonical_scale");
    problem.canonical_level = static_cast<double>(arguments.integer("canonical_level"));
  } else {
    problem.scales[0] = arguments.real("spatial_scale");
  }
  return problem;
}

template <Form kForm>
void run_forward(const Call& call) {
  const Arguments& arguments = call.arguments;
  const auto maps =
      kForm == Form::pyramid ? std::span(arguments.list<Tensor>("features")) : std::span(&arguments.tensor("input"), 1);
  RoiAlign problem = problem_of<kForm>(arguments, maps, call.outputs[0]);
  problem.argmax = call.outputs.subspan(1);
  if (kForm == Form::argmax) problem.max_of = maps.data();
  launch_forward(call, problem);
}

template <Form kForm>
void run_backward(const Call& call) {
  const Arguments& arguments = call.arguments;
  RoiAlign problem = problem_of<kForm>(arguments, call.outputs, arguments.tensor("grad_output"));
  problem.ordered = call.backend.is_cpu() || call.options.deterministic;
  std::vector<Tensor> argmax;
  if (kForm == Form::argmax) problem.argmax = argmax = {arguments.tensor("argmax_y"), arguments.tensor("argmax_x")};
  launch_backward(call, problem);
}

// One call of each kind that is worth prebuilding.
template <bool kIsBackward>
std::vector<SampleCall> common_calls() {
  std::vector<SampleCall> calls;
  const auto add = [&](const Tensor& map, int64_t bins, int64_t ratio, bool channels_last = false,
                       Dtype coordinates = Dtype::float32, const Value& max_of = {}) {
    const Tensor boxes = sample_tensor(coordinates, {64, 5});
    const auto [images, channels, height, width] = view_of<4>(map).size;
    const Tensor grad = sample_tensor(map.dtype, {64, channels, bins, bins});
    calls.push_back({kIsBackward ? Values{grad, boxes, images, height, width, 1.0, ratio, true,
                                          map.is_dense(Layout::channels_last), max_of}
                                 : Values{map, boxes, bins, bins, 1.0, ratio, true, channels_last, max_of}});
  };
  for (const Dtype dtype : kFloatDtypes) {
    const Tensor map = sample_tensor(dtype, {2, 8, 8, 8});
    for (const Dtype coordinates : {Dtype::float32, Dtype::float64}) {
      for (const Value& max_of : {Value(), Value(map)}) add(map, 7, 2, false, coordinates, max_of);
    }
  }
  for (SampleCall& generic : calls) generic.tuned = false;
  for (const Dtype dtype : {Dtype::float16, Dtype::bfloat16, Dtype::float32}) {
    for (const auto& [bins, ratio] : {std::pair{7, 0}, {7, 2}, {14, 0}, {14, 2}}) {
      // A map's width decides how wide the loads can be.
      for (const int64_t width : {64, 62, 63}) add(sample_tensor(dtype, {2, 256, 64, width}), bins, ratio);
      // Rois that cover a small map many times over.
      add(sample_tensor(dtype, {1, 256, 8, 8}), bins, ratio);
      const Tensor packed = sample_tensor(dtype, {2, 256, 64, 64}, Layout::channels_last);
      for (const bool channels_last : {false, true}) add(packed, bins, ratio, channels_last);
    }
    // Mask R-CNN's mask targets, and crops from images.
    for (const int64_t channels : {1, 3}) add(sample_tensor(dtype, {1, channels, 640, 640}), 28, 0);
  }
  return calls;
}

}  // namespace

void define(std::vector<Operator>& operators) {
  operators.push_back({
      .signature = "roi_align(input: T[N, C, H, W], boxes: U[K, 5], output_height: const int, output_width: const int,"
                   " spatial_scale: float = 1, sampling_ratio: const int = -1, aligned: bool = false,"
                   " channels_last: bool = false, max_of: T[N, C, H, W]?)"
                   " -> (output: T[K, C, output_height, output_width])",
      .derivative =
          {"input = roi_align_backward(grad_output, boxes, N, H, W, channels_last=input.is_channels_last, ...)"},
      .remedies = {pooling::kBoxesRemedy},
      .check = pooling::check_forward,
      .run = run_forward<Form::plain>,
      .common_calls = common_calls<false>,
  });

  operators.push_back({
      .signature = "roi_align_backward(grad_output: T[K, C, PH, PW], boxes: U[K, 5], batch: int, height: int,"
                   " width: int, spatial_scale: float = 1, sampling_ratio: const int = -1, aligned: bool = false,"
                   " channels_last: bool = false, max_of: T[batch, C, height, width]?)"
                   " -> (grad_input: T[batch, C, height, width])",
      .derivative =
          {"grad_output = roi_align(grad_grad_input, boxes, PH, PW, channels_last=grad_output.is_channels_last, ...)"},
      .check = pooling::check_backward,
      .run = run_backward<Form::plain>,
      .common_calls = common_calls<true>,
  });

  // The operators below use roi_align's kernels, so they have none of their own to prebuild.

  // mmcv's maximum, whose backward pass gets the winners' positions instead of the input.
  operators.push_back({
      .signature = "roi_align_argmax(input: T[N, C, H, W], boxes: U[K, 5], output_height: int, output_width: int,"
                   " spatial_scale: float = 1, sampling_ratio: int = -1, aligned: bool = false)"
                   " -> (output: T[K, C, output_height, output_width], argmax_y: T[K, C, output_height, output_width],"
                   " argmax_x: T[K, C, output_height, output_width])",
      .check = pooling::check_forward,
      .run = run_forward<Form::argmax>,
  });

  operators.push_back({
      .signature = "roi_align_argmax_backward(grad_output: T[K, C, PH, PW], boxes: U[K, 5], argmax_y: T[K, C, PH, PW],"
                   " argmax_x: T[K, C, PH, PW], batch: int, height: int, width: int, spatial_scale: float = 1,"
                   " sampling_ratio: int = -1, aligned: bool = false) -> (grad_input: T[batch, C, height, width])",
      .check = pooling::check_backward,
      .run = run_backward<Form::argmax>,
  });

  // mmdetection 1.x's, whose boxes include their far corner's pixel.
  operators.push_back({
      .signature = "roi_align_legacy(input: T[N, C, H, W], boxes: U[K, 5], output_height: const int,"
                   " output_width: const int, spatial_scale: float = 1, sampling_ratio: const int = 0)"
                   " -> (output: T[K, C, output_height, output_width])",
      .check = pooling::check_forward,
      .run = run_forward<Form::legacy>,
  });

  operators.push_back({
      .signature = "roi_align_legacy_backward(grad_output: T[K, C, PH, PW], boxes: U[K, 5], batch: int, height: int,"
                   " width: int, spatial_scale: float = 1, sampling_ratio: const int = 0)"
                   " -> (grad_input: T[batch, C, height, width])",
      .check = pooling::check_backward,
      .run = run_backward<Form::legacy>,
  });

  operators.push_back({
      .signature = "multiscale_roi_align(features: list[T[N, C, _, _]], boxes: U[K, 5], output_height: const int,"
                   " output_width: const int, spatial_scales: list[float], sampling_ratio: const int = -1,"
                   " aligned: bool = false, canonical_scale: float = 224, canonical_level: int = 4,"
                   " channels_last: bool = false) -> (output: T[K, C, output_height, output_width])",
      .derivative = {"features = multiscale_roi_align_backward(grad_output, boxes, N, features.sizes[2], "
                     "features.sizes[3], channels_last=features.is_channels_last, ...)"},
      .remedies = {pooling::kBoxesRemedy},
      .check = check_pyramid,
      .run = run_forward<Form::pyramid>,
  });

  operators.push_back({
      .signature = "multiscale_roi_align_backward(grad_output: T[K, C, PH, PW], boxes: U[K, 5], batch: int,"
                   " heights: list[int], widths: list[int], spatial_scales: list[float],"
                   " sampling_ratio: const int = -1, aligned: bool = false, canonical_scale: float = 224,"
                   " canonical_level: int = 4, channels_last: bool = false)"
                   " -> (grad_features: list[T[batch, C, heights, widths]])",
      .derivative = {"grad_output = multiscale_roi_align(grad_grad_features, boxes, PH, PW, "
                     "channels_last=grad_output.is_channels_last, ...)"},
      .check = check_pyramid,
      .run = run_backward<Form::pyramid>,
  });
}

}  // namespace jitops::ops::roi_align
