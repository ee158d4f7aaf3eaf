#include <cmath>
#include <limits>

#include "nms/ascending.cuh"
#include "nms/pad.cuh"
#include "ops/nms/problem.hpp"

namespace jitops::ops::nms {
namespace {

constinit Kernel pad{"nms/pad.cuh", "nms::Pad"};
constinit Kernel ascending{"nms/ascending.cuh", "nms::Ascending"};

// With this limit, every position and run length fits in an int.
constexpr int64_t kMaxBoxes = int64_t{1} << 27;

void check(const Arguments& arguments) {
  if (std::isnan(arguments.real("iou_threshold"))) fail(ErrorKind::value, "iou_threshold must be a number, got nan");
  if (const int64_t count = arguments.tensor("boxes").sizes[0]; count > kMaxBoxes) {
    fail(ErrorKind::value, "boxes may have at most ", kMaxBoxes, " rows, got ", count);
  }
}

Problem problem_of(const Call& call, const Tensor* labels, int64_t offset = 0) {
  const Arguments& arguments = call.arguments;
  return {arguments.tensor("boxes"),
          arguments.tensor("scores"),
          labels,
          {arguments.real("iou_threshold"), static_cast<int>(offset)},
          view_of<1>(call.outputs[0])};
}

// Returns where the number of boxes kept will be: on the CPU, in `on_cpu`.
const int64_t* suppress(const Call& call, const Problem& problem, int64_t& on_cpu) {
  if (!call.backend.is_cpu()) return suppress_on_gpu(call, problem);
  on_cpu = suppress_on_cpu(problem);
  return &on_cpu;
}

void suppress_and_shrink(const Call& call, const Problem& problem) {
  if (problem.count() == 0) return;
  call.backend.expect_read();
  int64_t on_cpu = 0;
  call.host.shrink_output(0, call.backend.read(suppress(call, problem, on_cpu)));
}

void suppress_and_pad(const Call& call) {
  Problem problem = problem_of(call, call.arguments.optional_tensor("idxs"));
  problem.may_wait = false;
  int64_t on_cpu = 0;
  const int64_t* kept = suppress(call, problem, on_cpu);
  run_loop<Pad>(call, pad(), {kept, problem.keep, static_cast<int64_t*>(call.outputs[1].data)},
                problem.keep.size[0] + 1, 1);
}

// To reach a threshold is to exceed the number just below it.
double just_below(double threshold, Dtype boxes) {
  constexpr float kDown = -std::numeric_limits<float>::infinity();
  if (boxes == Dtype::float64) return std::nextafter(threshold, double{kDown});
  return std::nextafter(static_cast<float>(threshold), kDown);
}

void suppress_as_legacy(const Call& call) {
  Problem problem = problem_of(call, nullptr, 1);
  if (problem.count() == 0) return;
  if (call.arguments.flag("inclusive"))
    problem.rule.threshold = just_below(problem.rule.threshold, problem.boxes.dtype);
  call.backend.expect_read();
  const kernels::View<1> keep = problem.keep;
  auto* const by_score = static_cast<int64_t*>(call.workspaces(problem.count() * sizeof(int64_t))[0]);
  problem.keep = {by_score, {problem.count()}, {1}};
  int64_t on_cpu = 0;
  const int64_t* kept = suppress(call, problem, on_cpu);
  run_loop<Ascending>(call, ascending(), {kept, by_score, keep}, problem.count(), on_cpu);
  call.host.shrink_output(0, call.backend.read(kept));
}

// Calls that need every kernel for boxes of that many columns. `rest` follows the threshold.
template <class... Rest>
std::vector<SampleCall> common_calls(int64_t columns, Rest... rest) {
  constexpr int64_t kEnoughToMerge = 10'000;
  std::vector<SampleCall> calls;
  for (const Dtype boxes : {Dtype::float32, Dtype::float64}) {
    for (const Dtype scores : {Dtype::float32, Dtype::float64}) {
      calls.push_back(
          {{sample_tensor(boxes, {kEnoughToMerge, columns}), sample_tensor(scores, {kEnoughToMerge}), 0.5, rest...}});
    }
  }
  return calls;
}

// Enough boxes for their labels to divide the work.
std::vector<SampleCall> common_labelled_calls() {
  constexpr int64_t kCount = 100'000;
  return {{{sample_tensor(Dtype::float32, {kCount, 4}), sample_tensor(Dtype::float32, {kCount}),
            sample_tensor(Dtype::int64, {kCount}), 0.5}}};
}

}  // namespace

void define_soft_nms(std::vector<Operator>& operators);

void define(std::vector<Operator>& operators) {
  define_soft_nms(operators);

  operators.push_back({
      .signature = "nms(boxes: T[N, 4], scores: S[N], iou_threshold: float, offset: int = 0) -> (keep: int64[<=N])",
      .check =
          [](const Arguments& arguments) {
            check(arguments);
            arguments.require_range("offset", 0, 1);
          },
      .run =
          [](const Call& call) {
            suppress_and_shrink(call, problem_of(call, nullptr, call.arguments.integer("offset")));
          },
  });

  operators.push_back({
      .signature =
          "batched_nms(boxes: T[N, 4], scores: S[N], idxs: int64[N], iou_threshold: float) -> (keep: int64[<=N])",
      .check = check,
      .run = [](const Call& call) { suppress_and_shrink(call, problem_of(call, &call.arguments.tensor("idxs"))); },
      .common_calls = common_labelled_calls,
  });

  operators.push_back({
      .signature = "nms_padded(boxes: T[N, 4], scores: S[N], iou_threshold: float, max_output: int, idxs: int64[N]?)"
                   " -> (keep: int64[max_output], count: int64[])",
      .check =
          [](const Arguments& arguments) {
            check(arguments);
            arguments.require_range("max_output", 0, kMaxBoxes);
          },
      .run = suppress_and_pad,
      .common_calls = [] { return common_calls(4, int64_t{100}); },  // these cover nms and batched_nms
  });

  operators.push_back({
      .signature = "nms_rotated(boxes: T[N, 5], scores: S[N], iou_threshold: float, labels: int64[N]?,"
                   " clockwise: bool = true) -> (keep: int64[<=N])",
      .check = check,
      .run =
          [](const Call& call) {
            Problem problem = problem_of(call, call.arguments.optional_tensor("labels"));
            problem.rule.clockwise = call.arguments.flag("clockwise");
            suppress_and_shrink(call, problem);
          },
      .common_calls = [] { return common_calls(5); },
  });

  // mmdetection 1.x's: sides gain a pixel, and the result is in index order. `inclusive` also suppresses at the
  // threshold itself, as its CPU module does.
  operators.push_back({
      .signature = "nms_legacy(boxes: T[N, 4], scores: S[N], iou_threshold: float, inclusive: bool = false)"
                   " -> (keep: int64[<=N])",
      .check = check,
      .run = suppress_as_legacy,
      .common_calls = [] { return common_calls(4); },
  });
}

}  // namespace jitops::ops::nms
