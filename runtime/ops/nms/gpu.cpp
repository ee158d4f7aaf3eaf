// Suppression on a GPU: a sort, and then either the sweep or, with many labels, a block for each bucket of them.
#include <bit>
#include <utility>

#include "ops/nms/problem.hpp"

namespace jitops::ops::nms {
namespace {

struct BoxConfig {
  Constant coordinates, rotated;
};
struct RankConfig {
  Constant coordinates, rotated, score, merge;
};

// These depend on precision and the kind of box alone, so they have no generic form to fall back to, and need none.
constinit TunedKernel<RankParams, RankConfig> rank{"nms/rank.cuh", "nms::Rank"};
constinit TunedKernel<SweepParams, BoxConfig> sweep{"nms/sweep.cuh", "nms::Sweep"};

constinit TunedKernel<BucketParams> count_buckets{"nms/by_label.cuh", "nms::CountBuckets"};
constinit TunedKernel<BucketParams, BoxConfig> settle_bucket{"nms/by_label.cuh", "nms::SettleBucket"};
constinit TunedKernel<BucketParams> collect_kept{"nms/by_label.cuh", "nms::CollectKept"};

// Counting is quadratic within a run but needs one launch, so it alone sorts a few thousand boxes.
int first_run_length(int count) {
  if (count <= 8192) return next_multiple(count, kWarpSize);
  return std::min(next_multiple(ceil_div(count, kMergeWays), kWarpSize), 4096);
}

BoxConfig box_config(const Problem& problem) {
  return {.coordinates = widened(problem.boxes.dtype), .rotated = problem.is_rotated()};
}

struct SortedBoxes {
  const Problem& problem;
  const SweepParams& params;
};

void run_sweeps(const Call& call, const SortedBoxes& sorted) {
  const int count = sorted.problem.count();
  for (SweepParams params = sorted.params; params.first < count; params.first += kChunk) {
    params.count = std::min(kChunk, count - params.first);
    const int most_slices = ceil_div(params.first + params.count, kWarpSize);
    sweep.with(box_config(sorted.problem), {std::min(most_slices, call.backend.processors()), kBlockThreads})(call,
                                                                                                              params);
  }
}

bool suits_buckets(const SortedBoxes& sorted) { return sorted.problem.may_wait && sorted.problem.count() > 0; }

// Learning the buckets' sizes costs about as much as a chunk of the sweep, and may be in vain.
bool has_many_chunks(const SortedBoxes& sorted, GpuSize /*gpu*/) { return sorted.problem.count() > 6 * kChunk; }

// One block's time grows with the square of its bucket, and the sweep's at least with the number of boxes.
bool is_even_enough(int64_t largest, int64_t count) {
  return largest <= std::max<int64_t>(count / 8, kBucketThreads) && largest * largest <= 512 * count;
}

struct BucketPlan {
  int stretch;
  Launch<BucketParams> counting, settling, collecting;

  [[nodiscard]] bool is_offered(const Call& call) const { return are_offered(call, counting, settling, collecting); }

  void launch(const Call& call, const SortedBoxes& sorted) const {
    const int count = sorted.problem.count();
    const auto [buckets, is_kept, members] =
        call.workspaces(next_multiple(count, stretch), count, count * sizeof(Member));
    const BucketParams params{.sorted = sorted.params.sorted,
                              .order = sorted.params.order,
                              .count = count,
                              .stretch = stretch,
                              .rule = sorted.params.rule,
                              .buckets = static_cast<uint8_t*>(buckets),
                              .is_kept = static_cast<bool*>(is_kept),
                              .members = static_cast<Member*>(members),
                              .grouped = sorted.params.kept,
                              .progress = sorted.params.progress,
                              .keep = sorted.params.keep};
    counting(call, params);
    const auto census = std::bit_cast<Census>(call.backend.read(&params.progress->tally.census));
    if (is_even_enough(census.largest, count)) {
      settling(call, params);
      return collecting(call, params);
    }
    // A detector of one class wins back the wait, since the sweep is faster without labels.
    SweepParams sweeping = sorted.params;
    if (census.is_mixed == 0) sweeping.sorted.labels = sweeping.kept.labels = nullptr;
    run_sweeps(call, {sorted.problem, sweeping});
  }
};

BucketPlan plan_buckets(const SortedBoxes& sorted, GpuSize /*gpu*/) {
  const int count = sorted.problem.count();
  const int stretch = next_multiple(ceil_div(count, kMostStretches), kBucketThreads);
  const Grid by_stretch{ceil_div(count, stretch), kBucketThreads};
  return {stretch, count_buckets.with({}, by_stretch),
          settle_bucket.with(box_config(sorted.problem), {kBuckets, kBucketThreads}),
          collect_kept.with({}, by_stretch)};
}

constexpr jitops::Candidate<SortedBoxes> kWithLabels[]{
    {.name = "buckets", .serves = suits_buckets, .pays = has_many_chunks, .attempt = planned_by<plan_buckets>},
    {.name = "sweep", .attempt = fallback<run_sweeps>},
};

// The sort's kernels and those that are likely to follow it, so that a first call waits only for the slowest.
void load_kernels(const Call& call, const SortedBoxes& boxes, const Variant& ranking, const Variant* merging) {
  const GpuSize gpu = call.backend.gpu_size();
  if (boxes.problem.labels != nullptr && uses_tuned_kernels(call) &&
      choose<SortedBoxes>(kWithLabels, 0, boxes, gpu) == 0) {
    const BucketPlan plan = plan_buckets(boxes, gpu);
    return call.backend.load_together(
        std::array{&ranking, merging, &plan.counting.variant, &plan.settling.variant, &plan.collecting.variant});
  }
  const Variant sweeping = sweep.with(box_config(boxes.problem), {}).variant;
  call.backend.load_together(std::array{&ranking, merging, &sweeping});
}

}  // namespace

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
  SweepParams sweeping{
      .sorted = sorting.sorted,
      .rule = problem.rule,
      .kept = box_list(kept_boxes, kept_labels),
      .overlaps = static_cast<uint32_t*>(overlaps),
      .progress = sorting.progress,
      .keep = problem.keep,
  };
  const SortedBoxes boxes{problem, sweeping};
  const Grid sorting_grid{ceil_div(count, kWarpSize), kBlockThreads};
  const auto ranking =
      rank.with({.coordinates = real, .rotated = rotated, .score = score, .merge = false}, sorting_grid);
  const auto merging =
      rank.with({.coordinates = real, .rotated = rotated, .score = score, .merge = true}, sorting_grid);
  if (count > 0) load_kernels(call, boxes, ranking.variant, sorting.run_length < count ? &merging.variant : nullptr);
  ranking(call, sorting);
  while (sorting.run_length < count) {
    sorting.run_length *= kMergeWays;
    std::swap(sorting.from, sorting.to);
    merging(call, sorting);
  }

  sweeping.order = sorting.to.indices;
  if (problem.labels == nullptr) {
    run_sweeps(call, boxes);
  } else {
    run_best(call, "nms with labels", kWithLabels, boxes);
  }
  return &sorting.progress->kept;
}

}  // namespace jitops::ops::nms
