// Soft-NMS, which lowers the scores of overlapping boxes instead of dropping them.
#include "nms/soft.cuh"

#include <cmath>

#include "core/os/interrupt.hpp"
#include "dispatch/family.hpp"

namespace jitops::ops::nms {
namespace {

using namespace kernels::nms;

constinit Kernel soft{"nms/soft.cuh", "nms::Soft"};

void check(const Arguments& arguments) {
  arguments.require_range("method", 0, 2);
  arguments.require_range("offset", 0, 1);
  for (const std::string_view name : {"iou_threshold", "min_score"}) {
    if (std::isnan(arguments.real(name))) fail(ErrorKind::value, name, " must be a number, got nan");
  }
  const double sigma = arguments.real("sigma");
  if (static_cast<Decay>(arguments.integer("method")) == Decay::gaussian && !(sigma > 0)) {
    fail(ErrorKind::value, "sigma must be positive, got ", sigma);
  }
}

void run(const Call& call) {
  const Arguments& arguments = call.arguments;
  const Tensor& boxes = arguments.tensor("boxes");
  const Tensor& scores = arguments.tensor("scores");
  if (boxes.sizes[0] == 0) return;
  call.backend.expect_read();
  const Precision precision = Precision::of(boxes, scores);
  int64_t count = 0;
  precision.with_types([&]<class, class Real>() {
    const auto [kept, remaining] =
        call.workspaces(sizeof(int64_t), boxes.sizes[0] * sizeof(typename Soft<Real>::Entry));
    const SoftParams params{
        .boxes = any_float_view_of<2>(boxes),
        .scores = any_float_view_of<1>(scores),
        .rule = {arguments.real("iou_threshold"), static_cast<int>(arguments.integer("offset"))},
        .decay = static_cast<Decay>(arguments.integer("method")),
        .sigma = arguments.real("sigma"),
        .min_score = arguments.real("min_score"),
        .remaining = remaining,
        .kept = static_cast<int64_t*>(kept),
        .keep = view_of<1>(call.outputs[0]),
        .detections = any_float_view_of<2>(call.outputs[1]),
        .between_rounds = call.backend.is_cpu() ? os::stop_if_interrupted : nullptr,
    };
    run_loop<Soft<Real>>(call, soft(precision.coordinates), params, 1, 1);
    count = call.backend.read(kept);
  });
  call.host.shrink_output(0, count);
  call.host.shrink_output(1, count);
}

std::vector<SampleCall> common_calls() {
  const auto in = [](Dtype dtype) { return SampleCall{{sample_tensor(dtype, {1, 4}), sample_tensor(dtype, {1})}}; };
  return {in(Dtype::float32), in(Dtype::float64)};
}

}  // namespace

void define_soft_nms(std::vector<Operator>& operators) {
  operators.push_back({
      .signature = "soft_nms(boxes: T[N, 4], scores: S[N], iou_threshold: float = 0.3, sigma: float = 0.5,"
                   " min_score: float = 0.001, method: int = 1, offset: int = 0) -> (keep: int64[<=N],"
                   " dets: T[<=N, 5])",
      .check = check,
      .run = run,
      .common_calls = common_calls,
  });
}

}  // namespace jitops::ops::nms
