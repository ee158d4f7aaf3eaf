#include <cmath>
#include <limits>
#include <utility>

#include "core/os/interrupt.hpp"
#include "dispatch/family.hpp"
#include "nms/ascending.cuh"
#include "nms/pad.cuh"
#include "nms/params.cuh"

namespace jitops::ops::nms {
namespace {

using namespace kernels::nms;

struct BoxConfig {
  Constant coordinates, rotated;
};
struct RankConfig {
  Constant coordinates, rotated, score, merge;
};

// These depend on precision and the kind of box alone, so they have no generic form to fall back to, and need none.
constinit TunedKernel<RankParams, RankConfig> rank{"nms/rank.cuh", "nms::Rank"};
constinit TunedKernel<SweepParams, BoxConfig> sweep{"nms/sweep.cuh", "nms::Sweep"};
constinit Kernel pad{"nms/pad.cuh", "nms::Pad"};
constinit Kernel ascending{"nms/ascending.cuh", "nms::Ascending"};

// With this limit, every position and run length fits in an int.
constexpr int64_t kMaxBoxes = int64_t{1} << 27;

struct Problem {
  const Tensor& boxes;
  const Tensor& scores;
  const Tensor* labels;
  Rule rule;
  kernels::View<1> keep;

  [[nodiscard]] int count() const { return static_cast<int>(boxes.sizes[0]); }
  [[nodiscard]] bool is_rotated() const { return boxes.sizes[1] == 5; }

  // Calls visit.operator()<Box>().
  template <class Visit>
  [[nodiscard]] auto with_box_type(const Visit& visit) const {
    const auto in = [&]<class Real>(Real) {
      return is_rotated() ? visit.template operator()<Rotated<Real>>() : visit.template operator()<Upright<Real>>();
    };
    return boxes.dtype == Dtype::float64 ? in(double{}) : in(float{});
  }
};

template <class Score>
std::vector<int> visiting_order(const Problem& problem) {
  const auto scores = any_float_view_of<1>(problem.scores);
  std::vector<std::pair<KeyOf<Score>, int>> keys(problem.count());
  for (int index = 0; index < problem.count(); ++index) keys[index] = {sort_key(scores.read<Score>(index)), index};
  std::ranges::sort(keys);
  std::vector<int> order(keys.size());
  std::ranges::transform(keys, order.begin(), [](const auto& key) { return key.second; });
  return order;
}

template <class Box>
int64_t suppress_on_cpu(const Problem& problem) {
  constexpr size_t kQuicklyCompared = 2048;
  const auto boxes = any_float_view_of<2>(problem.boxes);
  const bool wide_scores = problem.scores.dtype == Dtype::float64;
  std::vector<Box> kept;
  std::vector<int64_t> labels;
  for (const int index : wide_scores ? visiting_order<double>(problem) : visiting_order<float>(problem)) {
    if (std::ssize(kept) == problem.keep.size[0]) break;
    if (kept.size() > kQuicklyCompared) os::stop_if_interrupted();
    const auto box = Box::read(boxes, index, problem.rule);
    const int64_t label = problem.labels != nullptr ? *view_of<1>(*problem.labels).address<int64_t>(index) : 0;
    const kernels::nms::Candidate<Box> candidate(box, label, problem.rule);
    bool suppressed = false;
    for (size_t start = 0; start < kept.size() && !suppressed; start += kWarpSize) {
      suppressed = candidate.suppressors(&kept[start], &labels[start],
                                         std::min<int>(kWarpSize, static_cast<int>(kept.size() - start))) != 0;
    }
    if (suppressed) continue;
    *problem.keep.address<int64_t>(kept.size()) = index;
    kept.push_back(box);
    labels.push_back(label);
  }
  return std::ssize(kept);
}

// Counting is quadratic within a run but needs one launch, so it alone sorts a few thousand boxes.
int first_run_length(int count) {
  if (count <= 8192) return next_multiple(count, kWarpSize);
  return std::min(next_multiple(ceil_div(count, kMergeWays), kWarpSize), 4096);
}

// Returns where on the GPU the number of boxes kept will be.
const int64_t* suppress_on_gpu(const Call& call, const Problem& problem) {
  const int count = problem.count();
  const Dtype real = widened(problem.boxes.dtype);
  const bool rotated = problem.is_rotated();
  const Dtype score = widened(problem.scores.dtype);
  const size_t box_bytes = count * problem.with_box_type([]<class Box>() { return sizeof(Box); });
  const size_t key_bytes = size_t{1} * count * info(score).bytes;
  const size_t index_bytes = count * sizeof(uint32_t);
  const size_t label_bytes = problem.labels != nullptr ? count * sizeof(int64_t) : 0;
  const auto [progress, overlaps, sorted_boxes, kept_boxes, sorted_labels, kept_labels, keys, indices, spare_keys,
              spare_indices] =
      call.workspaces(sizeof(Progress), sizeof(uint32_t) * kWarpSize * kChunk, box_bytes, box_bytes, label_bytes,
                      label_bytes, key_bytes, index_bytes, key_bytes, index_bytes);
  const auto box_list = [&](void* boxes, void* labels) {
    return BoxList{boxes, label_bytes > 0 ? static_cast<int64_t*>(labels) : nullptr};
  };
  if (count == 0) call.backend.zero(progress, sizeof(Progress));

  RankParams sorting{
      .boxes = any_float_view_of<2>(problem.boxes),
      .labels = problem.labels != nullptr ? view_of<1>(*problem.labels) : kernels::View<1>{},
      .scores = any_float_view_of<1>(problem.scores),
      .rule = problem.rule,
      .count = count,
      .run_length = first_run_length(count),
      .from = {spare_keys, static_cast<uint32_t*>(spare_indices)},
      .to = {keys, static_cast<uint32_t*>(indices)},
      .sorted = box_list(sorted_boxes, sorted_labels),
      .progress = static_cast<Progress*>(progress),
  };
  const Grid sorting_grid{ceil_div(count, kWarpSize), kBlockThreads};
  rank.with({.coordinates = real, .rotated = rotated, .score = score, .merge = false}, sorting_grid)(call, sorting);
  while (sorting.run_length < count) {
    sorting.run_length *= kMergeWays;
    std::swap(sorting.from, sorting.to);
    rank.with({.coordinates = real, .rotated = rotated, .score = score, .merge = true}, sorting_grid)(call, sorting);
  }

  SweepParams sweeping{
      .sorted = sorting.sorted,
      .order = sorting.to.indices,
      .rule = problem.rule,
      .kept = box_list(kept_boxes, kept_labels),
      .overlaps = static_cast<uint32_t*>(overlaps),
      .progress = sorting.progress,
      .keep = problem.keep,
  };
  for (; sweeping.first < count; sweeping.first += kChunk) {
    sweeping.count = std::min(kChunk, count - sweeping.first);
    const int most_slices = ceil_div(sweeping.first + sweeping.count, kWarpSize);
    const Grid grid{std::min(most_slices, call.backend.processors()), kBlockThreads};
    sweep.with({.coordinates = real, .rotated = rotated}, grid)(call, sweeping);
  }
  return &sorting.progress->kept;
}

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
  on_cpu = problem.with_box_type([&]<class Box>() { return suppress_on_cpu<Box>(problem); });
  return &on_cpu;
}

void suppress_and_shrink(const Call& call, const Problem& problem) {
  if (problem.count() == 0) return;
  call.backend.expect_read();
  int64_t on_cpu = 0;
  call.host.shrink_output(0, call.backend.read(suppress(call, problem, on_cpu)));
}

void suppress_and_pad(const Call& call) {
  const Problem problem = problem_of(call, call.arguments.optional_tensor("idxs"));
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
