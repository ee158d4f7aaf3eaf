#include "ops/nms.hpp"

#include <cmath>
#include <utility>

#include "core/error.hpp"
#include "nms/params.cuh"
#include "ops/kernel_arguments.hpp"
#include "ops/planner.hpp"

namespace jitops {
namespace {

using namespace kernels::nms;
using kernels::ceil_div;
using kernels::kWarpSize;

// These depend on precision alone, so they have no generic form to fall back to, and need none.
constinit Kernel rank{"nms/rank.cuh", "nms::Rank"};
constinit Kernel sweep{"nms/sweep.cuh", "nms::Sweep"};

// With this limit, every position and run length fits in an int.
constexpr int64_t kMaxBoxes = int64_t{1} << 27;

struct Problem {
  const Tensor& boxes;
  const Tensor& scores;
  Rule rule;
  kernels::View<1> keep;

  [[nodiscard]] int count() const { return static_cast<int>(boxes.sizes[0]); }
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

template <class Real>
int64_t suppress_on_cpu(const Problem& problem) {
  const auto boxes = any_float_view_of<2>(problem.boxes);
  const bool wide_scores = problem.scores.dtype == Dtype::float64;
  std::vector<Box<Real>> kept;
  for (const int index : wide_scores ? visiting_order<double>(problem) : visiting_order<float>(problem)) {
    const auto box = Box<Real>::read(boxes, index);
    const Candidate<Real> candidate(box, problem.rule);
    bool suppressed = false;
    for (size_t start = 0; start < kept.size() && !suppressed; start += kWarpSize) {
      suppressed =
          candidate.suppressors(&kept[start], std::min<int>(kWarpSize, static_cast<int>(kept.size() - start))) != 0;
    }
    if (suppressed) continue;
    *problem.keep.address<int64_t>(kept.size()) = index;
    kept.push_back(box);
  }
  return std::ssize(kept);
}

// Counting is quadratic within a run but needs one launch, so it alone sorts a few thousand boxes.
int first_run_length(int count) {
  if (count <= 8192) return kernels::next_multiple(count, kWarpSize);
  return std::min(kernels::next_multiple(ceil_div(count, kMergeWays), kWarpSize), 4096);
}

int64_t suppress_on_gpu(const Call& call, const Problem& problem) {
  call.backend.expect_read();
  const int count = problem.count();
  const Dtype real = widened(problem.boxes.dtype);
  const Dtype score = widened(problem.scores.dtype);
  const size_t box_bytes = size_t{4} * count * info(real).bytes;
  const size_t key_bytes = size_t{1} * count * info(score).bytes;
  const size_t index_bytes = count * sizeof(uint32_t);
  const auto [progress, overlaps, sorted_boxes, kept_boxes, keys, indices, spare_keys, spare_indices] =
      call.workspaces(sizeof(Progress), sizeof(uint32_t) * kWarpSize * kChunk, box_bytes, box_bytes, key_bytes,
                      index_bytes, key_bytes, index_bytes);

  RankParams sorting{
      .boxes = any_float_view_of<2>(problem.boxes),
      .scores = any_float_view_of<1>(problem.scores),
      .count = count,
      .run_length = first_run_length(count),
      .from = {spare_keys, static_cast<uint32_t*>(spare_indices)},
      .to = {keys, static_cast<uint32_t*>(indices)},
      .sorted_boxes = sorted_boxes,
      .progress = static_cast<Progress*>(progress),
  };
  const Grid sorting_grid{ceil_div(count, kWarpSize), kBlockThreads};
  call.backend.launch(rank(real, score, false), sorting_grid, &sorting);
  while (sorting.run_length < count) {
    sorting.run_length *= kMergeWays;
    std::swap(sorting.from, sorting.to);
    call.backend.launch(rank(real, score, true), sorting_grid, &sorting);
  }

  SweepParams sweeping{
      .sorted_boxes = sorted_boxes,
      .order = sorting.to.indices,
      .rule = problem.rule,
      .kept_boxes = kept_boxes,
      .overlaps = static_cast<uint32_t*>(overlaps),
      .progress = sorting.progress,
      .keep = problem.keep,
  };
  for (; sweeping.first < count; sweeping.first += kChunk) {
    sweeping.count = std::min(kChunk, count - sweeping.first);
    const int most_slices = ceil_div(sweeping.first + sweeping.count, kWarpSize);
    call.backend.launch(sweep(real), {std::min(most_slices, call.backend.processors()), kBlockThreads}, &sweeping);
  }
  static_assert(offsetof(Progress, kept) == 0);
  return call.backend.read(progress);
}

void check(const Arguments& arguments) {
  arguments.require_range("offset", 0, 1);
  if (std::isnan(arguments.real("iou_threshold"))) fail(ErrorKind::value, "iou_threshold must be a number, got nan");
  if (const int64_t count = arguments.tensor("boxes").sizes[0]; count > kMaxBoxes) {
    fail(ErrorKind::value, "boxes may have at most ", kMaxBoxes, " rows, got ", count);
  }
}

void run(const Call& call) {
  const Problem problem{
      .boxes = call.arguments.tensor("boxes"),
      .scores = call.arguments.tensor("scores"),
      .rule = {call.arguments.real("iou_threshold"), static_cast<int>(call.arguments.integer("offset"))},
      .keep = view_of<1>(call.outputs[0]),
  };
  if (problem.count() == 0) return;
  if (!call.backend.is_cpu()) return call.memory.shrink_output(0, suppress_on_gpu(call, problem));
  const bool wide = problem.boxes.dtype == Dtype::float64;
  call.memory.shrink_output(0, wide ? suppress_on_cpu<double>(problem) : suppress_on_cpu<float>(problem));
}

std::vector<SampleCall> common_calls() {
  constexpr int64_t kEnoughToMerge = 10'000;
  std::vector<SampleCall> calls;
  for (const Dtype boxes : {Dtype::float32, Dtype::float64}) {
    for (const Dtype scores : {Dtype::float32, Dtype::float64}) {
      calls.push_back({{sample_tensor(boxes, {kEnoughToMerge, 4}), sample_tensor(scores, {kEnoughToMerge}), 0.5}});
    }
  }
  return calls;
}

}  // namespace

Operator nms_operator() {
  return {
      .signature = parse_signature("nms(boxes: T[N, 4], scores: S[N], iou_threshold: float, offset: int = 0)"
                                   " -> (keep: int64[<=N])"),
      .check = check,
      .run = run,
      .common_calls = common_calls,
  };
}

}  // namespace jitops
