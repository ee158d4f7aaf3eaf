// The signatures and limits of roi_align and multiscale_roi_align. The other files here choose the kernels.
#include <algorithm>
#include <cmath>
#include <functional>

#include "core/error.hpp"
#include "dispatch/operator.hpp"
#include "dispatch/planner.hpp"
#include "ops/roi_align/problem.hpp"
#include "ops/shared/pooling.hpp"

namespace jitops::ops::roi_align {
namespace {

using pooling::check_backward;
using pooling::check_forward;
using pooling::check_sizes;
using pooling::sampling_ratio_of;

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
}

RoiAlign pyramid(const Arguments& arguments, std::span<const Tensor> maps, const Tensor& pooled) {
  RoiAlign problem{
      .maps = maps,
      .boxes = arguments.tensor("boxes"),
      .pooled = pooled,
      .sampling_ratio = sampling_ratio_of(arguments),
      .aligned = arguments.flag("aligned"),
      .canonical_scale = arguments.real("canonical_scale"),
      .canonical_level = static_cast<double>(arguments.integer("canonical_level")),
  };
  static_assert(kernels::roi_align::kMaxLevels >= kMaxListLength);
  std::ranges::copy(arguments.list<double>("spatial_scales"), problem.scales.begin());
  return problem;
}

RoiAlign on_one_map(const Arguments& arguments, const Tensor& map, const Tensor& pooled) {
  return {
      .maps = {&map, 1},
      .scales = {arguments.real("spatial_scale")},
      .boxes = arguments.tensor("boxes"),
      .pooled = pooled,
      .sampling_ratio = sampling_ratio_of(arguments),
  };
}

RoiAlign single_level(const Arguments& arguments, const Tensor& map, const Tensor& pooled) {
  RoiAlign problem = on_one_map(arguments, map, pooled);
  problem.max_of = arguments.optional_tensor("max_of");
  problem.aligned = arguments.flag("aligned");
  return problem;
}

RoiAlign with_inclusive_boxes(RoiAlign problem) {
  problem.inclusive = true;
  return problem;
}

RoiAlign with_argmax(const Arguments& arguments, RoiAlign problem, std::span<const Tensor> argmax) {
  problem.argmax = argmax;
  problem.aligned = arguments.flag("aligned");
  return problem;
}

// One call of each kind that is worth prebuilding, from which both directions take their samples.
struct CommonCase {
  Tensor map;
  Tensor boxes;
  int64_t bins;
  int64_t sampling_ratio;
  Layout pooled_layout = Layout::contiguous;
  bool takes_max = false;
  bool tuned = true;

  [[nodiscard]] Value max_of() const { return takes_max ? Value(map) : Value(); }
};

std::vector<CommonCase> common_cases() {
  std::vector<CommonCase> cases;
  const auto boxes_of = [](Dtype dtype) { return sample_tensor(dtype, {64, 5}); };
  for (const Dtype dtype : kFloatDtypes) {
    for (const Dtype coordinates : {Dtype::float32, Dtype::float64}) {
      for (const bool takes_max : {false, true}) {
        cases.push_back(
            {sample_tensor(dtype, {2, 8, 8, 8}), boxes_of(coordinates), 7, 2, Layout::contiguous, takes_max, false});
      }
    }
  }
  // A map's width decides how wide the loads can be.
  constexpr std::array<int64_t, 3> kWidths{64, 62, 63};
  const Tensor boxes = boxes_of(Dtype::float32);
  for (const Dtype dtype : {Dtype::float16, Dtype::bfloat16, Dtype::float32}) {
    for (const int64_t bins : {7, 14}) {
      for (const int64_t ratio : {0, 2}) {
        for (const int64_t width : kWidths)
          cases.push_back({sample_tensor(dtype, {2, 256, 64, width}), boxes, bins, ratio});
        // Rois that cover a small map many times over.
        cases.push_back({sample_tensor(dtype, {1, 256, 8, 8}), boxes, bins, ratio});
        for (const Layout pooled : {Layout::contiguous, Layout::channels_last}) {
          cases.push_back({sample_tensor(dtype, {2, 256, 64, 64}, Layout::channels_last), boxes, bins, ratio, pooled});
        }
      }
    }
    // Mask R-CNN's mask targets, and crops from images.
    cases.push_back({sample_tensor(dtype, {1, 3, 640, 640}), boxes, 28, 0});
  }
  return cases;
}

}  // namespace

void define(std::vector<Operator>& operators) {
  operators.push_back({
      .signature = parse_signature(
          "roi_align(input: T[N, C, H, W], boxes: U[K, 5], output_height: const int, output_width: const int,"
          " spatial_scale: float = 1, sampling_ratio: const int = -1, aligned: bool = false,"
          " channels_last: bool = false, max_of: T[N, C, H, W]?) -> (output: T[K, C, output_height, output_width])"),
      .derivative =
          {"input = roi_align_backward(grad_output, boxes, N, H, W, channels_last=input.is_channels_last, ...)"},
      .remedies = {pooling::kBoxesRemedy},
      .check = check_forward,
      .run =
          [](const Call& call) {
            launch_forward(call, single_level(call.arguments, call.arguments.tensor("input"), call.outputs[0]));
          },
      .common_calls =
          [] {
            std::vector<SampleCall> calls;
            for (const CommonCase& common : common_cases()) {
              calls.push_back({{common.map, common.boxes, common.bins, common.bins, 1.0, common.sampling_ratio, true,
                                common.pooled_layout == Layout::channels_last, common.max_of()},
                               common.tuned});
            }
            return calls;
          },
  });

  operators.push_back({
      .signature = parse_signature(
          "roi_align_backward(grad_output: T[K, C, PH, PW], boxes: U[K, 5], batch: int, height: int, width: int,"
          " spatial_scale: float = 1, sampling_ratio: const int = -1, aligned: bool = false,"
          " channels_last: bool = false, max_of: T[batch, C, height, width]?)"
          " -> (grad_input: T[batch, C, height, width])"),
      .derivative =
          {"grad_output = roi_align(grad_grad_input, boxes, PH, PW, channels_last=grad_output.is_channels_last, ...)"},
      .check = check_backward,
      .run =
          [](const Call& call) {
            launch_backward(call, single_level(call.arguments, call.outputs[0], call.arguments.tensor("grad_output")));
          },
      .common_calls =
          [] {
            std::vector<SampleCall> calls;
            for (const CommonCase& common : common_cases()) {
              const Tensor& map = common.map;
              const Tensor grad =
                  sample_tensor(map.dtype, {common.boxes.sizes[0], map.sizes[1], common.bins, common.bins});
              calls.push_back({{grad, common.boxes, map.sizes[0], map.sizes[2], map.sizes[3], 1.0,
                                common.sampling_ratio, true, map.is_dense(Layout::channels_last), common.max_of()},
                               common.tuned});
            }
            return calls;
          },
  });

  // The operators below use roi_align's kernels, so they have none of their own to prebuild.

  // mmcv's maximum, whose backward pass gets the winners' positions instead of the input.
  operators.push_back({
      .signature = parse_signature(
          "roi_align_argmax(input: T[N, C, H, W], boxes: U[K, 5], output_height: int, output_width: int,"
          " spatial_scale: float = 1, sampling_ratio: int = -1, aligned: bool = false)"
          " -> (output: T[K, C, output_height, output_width], argmax_y: T[K, C, output_height, output_width],"
          " argmax_x: T[K, C, output_height, output_width])"),
      .check = check_forward,
      .run =
          [](const Call& call) {
            const Tensor& input = call.arguments.tensor("input");
            RoiAlign problem = on_one_map(call.arguments, input, call.outputs[0]);
            problem.max_of = &input;
            launch_forward(call, with_argmax(call.arguments, problem, call.outputs.subspan(1)));
          },
  });

  operators.push_back({
      .signature = parse_signature(
          "roi_align_argmax_backward(grad_output: T[K, C, PH, PW], boxes: U[K, 5], argmax_y: T[K, C, PH, PW],"
          " argmax_x: T[K, C, PH, PW], batch: int, height: int, width: int, spatial_scale: float = 1,"
          " sampling_ratio: int = -1, aligned: bool = false) -> (grad_input: T[batch, C, height, width])"),
      .check = check_backward,
      .run =
          [](const Call& call) {
            const Arguments& arguments = call.arguments;
            const std::array argmax{arguments.tensor("argmax_y"), arguments.tensor("argmax_x")};
            const RoiAlign problem = on_one_map(arguments, call.outputs[0], arguments.tensor("grad_output"));
            launch_backward(call, with_argmax(arguments, problem, argmax));
          },
  });

  // mmdetection 1.x's, whose boxes include their far corner's pixel.
  operators.push_back({
      .signature = parse_signature(
          "roi_align_legacy(input: T[N, C, H, W], boxes: U[K, 5], output_height: const int, output_width: const int,"
          " spatial_scale: float = 1, sampling_ratio: const int = 0) -> (output: T[K, C, output_height, "
          "output_width])"),
      .check = check_forward,
      .run =
          [](const Call& call) {
            const Tensor& input = call.arguments.tensor("input");
            launch_forward(call, with_inclusive_boxes(on_one_map(call.arguments, input, call.outputs[0])));
          },
  });

  operators.push_back({
      .signature = parse_signature(
          "roi_align_legacy_backward(grad_output: T[K, C, PH, PW], boxes: U[K, 5], batch: int, height: int, width: int,"
          " spatial_scale: float = 1, sampling_ratio: const int = 0) -> (grad_input: T[batch, C, height, width])"),
      .check = check_backward,
      .run =
          [](const Call& call) {
            const Tensor& grad = call.arguments.tensor("grad_output");
            launch_backward(call, with_inclusive_boxes(on_one_map(call.arguments, call.outputs[0], grad)));
          },
  });

  operators.push_back({
      .signature = parse_signature(
          "multiscale_roi_align(features: list[T[N, C, _, _]], boxes: U[K, 5], output_height: const int,"
          " output_width: const int, spatial_scales: list[float], sampling_ratio: const int = -1,"
          " aligned: bool = false, canonical_scale: float = 224, canonical_level: int = 4,"
          " channels_last: bool = false) -> (output: T[K, C, output_height, output_width])"),
      .derivative = {"features = multiscale_roi_align_backward(grad_output, boxes, N, features.sizes[2], "
                     "features.sizes[3], channels_last=features.is_channels_last, ...)"},
      .remedies = {pooling::kBoxesRemedy},
      .check =
          [](const Arguments& arguments) {
            check_pyramid(arguments);
            for (const Tensor& map : arguments.list<Tensor>("features")) {
              check_sizes(arguments, arguments.integer("output_height"), arguments.integer("output_width"),
                          map.sizes[2], map.sizes[3]);
            }
          },
      .run =
          [](const Call& call) {
            launch_forward(call, pyramid(call.arguments, call.arguments.list<Tensor>("features"), call.outputs[0]));
          },
  });

  operators.push_back({
      .signature = parse_signature(
          "multiscale_roi_align_backward(grad_output: T[K, C, PH, PW], boxes: U[K, 5], batch: int,"
          " heights: list[int], widths: list[int], spatial_scales: list[float], sampling_ratio: const int = -1,"
          " aligned: bool = false, canonical_scale: float = 224, canonical_level: int = 4,"
          " channels_last: bool = false) -> (grad_features: list[T[batch, C, heights, widths]])"),
      .derivative = {"grad_output = multiscale_roi_align(grad_grad_features, boxes, PH, PW, "
                     "channels_last=grad_output.is_channels_last, ...)"},
      .check =
          [](const Arguments& arguments) {
            check_pyramid(arguments);
            const Tensor& grad = arguments.tensor("grad_output");
            check_sizes(arguments, grad.sizes[2], grad.sizes[3], std::ranges::max(arguments.list<int64_t>("heights")),
                        std::ranges::max(arguments.list<int64_t>("widths")));
          },
      .run =
          [](const Call& call) {
            launch_backward(call, pyramid(call.arguments, call.outputs, call.arguments.tensor("grad_output")));
          },
  });
}

}  // namespace jitops::ops::roi_align
