// roi_align's signatures and limits. roi_align_launch.cpp chooses the kernels.
#include "ops/roi_align.hpp"

#include <cmath>

#include "core/error.hpp"
#include "ops/planner.hpp"
#include "ops/roi_align_launch.hpp"

namespace jitops {
namespace {

constexpr int64_t kMaxBins = 16384;
constexpr int64_t kMaxSamplingRatio = 1024;
constexpr int64_t kMaxMapSide = int64_t{1} << 28;

void check_sampling(const Arguments& arguments, int64_t bins_down, int64_t bins_across, int64_t height, int64_t width) {
  if (std::min(bins_down, bins_across) < 1 || std::max(bins_down, bins_across) > kMaxBins) {
    fail(ErrorKind::value, "output_size must be between 1 and ", kMaxBins, ", got (", bins_down, ", ", bins_across,
         ")");
  }
  if (std::max(height, width) > kMaxMapSide) {
    fail(ErrorKind::value, "input's height and width may be at most ", kMaxMapSide, ", got ", height, " and ", width);
  }
  if (const int64_t ratio = arguments.integer("sampling_ratio"); ratio > kMaxSamplingRatio) {
    fail(ErrorKind::value, "sampling_ratio may be at most ", kMaxSamplingRatio, ", got ", ratio);
  }
  if (const double scale = arguments.real("spatial_scale"); !std::isfinite(scale)) {
    fail(ErrorKind::value, "spatial_scale must be finite, got ", scale);
  }
}

RoiAlign single_level(const Arguments& arguments, const Tensor& map, const Tensor& pooled) {
  return {
      .maps = {&map, 1},
      .scales = {arguments.real("spatial_scale")},
      .boxes = arguments.tensor("boxes"),
      .pooled = pooled,
      .max_of = arguments.optional_tensor("max_of"),
      .sampling_ratio = static_cast<int>(std::max<int64_t>(arguments.integer("sampling_ratio"), 0)),
      .aligned = arguments.flag("aligned"),
  };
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
  const auto boxes_of = [](Dtype dtype) { return sample_tensor(dtype, {512, 5}); };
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
        for (const Layout pooled : {Layout::contiguous, Layout::channels_last}) {
          cases.push_back({sample_tensor(dtype, {2, 256, 64, 64}, Layout::channels_last), boxes, bins, ratio, pooled});
        }
      }
    }
  }
  // Mask R-CNN's mask targets, and crops from images.
  for (const int64_t width : kWidths) cases.push_back({sample_tensor(Dtype::float32, {1, 3, 64, width}), boxes, 28, 0});
  return cases;
}

}  // namespace

Operator roi_align_operator() {
  return {
      .signature = parse_signature(
          "roi_align(input: T[N, C, H, W], boxes: U[K, 5], output_height: const int, output_width: const int,"
          " spatial_scale: float = 1, sampling_ratio: const int = -1, aligned: bool = false,"
          " channels_last: bool = false, max_of: T[N, C, H, W]?) -> (output: T[K, C, output_height, output_width])"),
      .remedies = {{"boxes", "add a batch column or pass a list with one tensor per image"}},
      .check =
          [](const Arguments& arguments) {
            const Tensor& input = arguments.tensor("input");
            check_sampling(arguments, arguments.integer("output_height"), arguments.integer("output_width"),
                           input.sizes[2], input.sizes[3]);
          },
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
  };
}

Operator roi_align_backward_operator() {
  return {
      .signature = parse_signature(
          "roi_align_backward(grad_output: T[K, C, PH, PW], boxes: U[K, 5], batch: int, height: int, width: int,"
          " spatial_scale: float = 1, sampling_ratio: const int = -1, aligned: bool = false,"
          " channels_last: bool = false, max_of: T[batch, C, height, width]?)"
          " -> (grad_input: T[batch, C, height, width])"),
      .check =
          [](const Arguments& arguments) {
            const Tensor& grad = arguments.tensor("grad_output");
            check_sampling(arguments, grad.sizes[2], grad.sizes[3], arguments.integer("height"),
                           arguments.integer("width"));
          },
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
  };
}

}  // namespace jitops
