#include <cmath>

#include "ball_query/generic.cuh"
#include "ops/shared/clouds.hpp"

namespace jitops::ops::ball_query {
namespace {

using kernels::ball_query::BallSearch;
using kernels::ball_query::Generic;
using Plan = clouds::SearchPlan<BallSearch>;

struct ScanConfig {
  Constant values, queries, batch;
};

struct ByBucketsConfig {
  Constant values, per_lane;
};

constinit Kernel generic{"ball_query/generic.cuh", "ball_query::Generic"};
constinit TunedKernel<BallSearch, ScanConfig> scan{"ball_query/scan.cuh", "ball_query::Scan"};
constinit TunedKernel<BallSearch, ByBucketsConfig> by_buckets{"ball_query/by_buckets.cuh", "ball_query::ByBuckets"};

struct Problem {
  BallSearch params;
  Dtype dtype;
};

bool can_sort(const Problem& problem) {
  return problem.params.point_count() > 0 && clouds::keys_fit_a_warp(problem.params);
}

bool sorting_pays(const Problem& problem, GpuSize gpu) {
  return problem.params.point_count() >= 4096 && clouds::total_queries(problem.params) >= 24 * gpu.sms;
}

Plan plan_by_buckets(const Problem& problem, GpuSize /*gpu*/) {
  const ByBucketsConfig config{.values = problem.dtype, .per_lane = clouds::keys_per_lane(problem.params)};
  return {by_buckets.with(config, clouds::search_grid(problem.params)),
          clouds::BucketSort(problem.params.points, problem.dtype)};
}

// Queries that share a warp share its loads, but then fewer warps run.
bool sharing_pays(const Problem& problem, GpuSize gpu) { return clouds::total_queries(problem.params) >= 32 * gpu.sms; }

template <int kQueries, int kBatch>
Plan plan_scan(const Problem& problem, GpuSize /*gpu*/) {
  const ScanConfig config{.values = problem.dtype, .queries = kQueries, .batch = kBatch};
  return {scan.with(config, clouds::search_grid(problem.params, kQueries))};
}

void run_generic(const Call& call, const Problem& problem) {
  const BallSearch& params = problem.params;
  with_float_type(problem.dtype, [&]<class T>() {
    run_loop<Generic<T>>(call, generic(problem.dtype), params, clouds::total_queries(params),
                         params.point_count() + params.k());
  });
}

constexpr Candidate<Problem> kCandidates[]{
    {.name = "buckets", .serves = can_sort, .pays = sorting_pays, .attempt = planned_by<plan_by_buckets>},
    {.name = "shared scan", .pays = sharing_pays, .attempt = planned_by<plan_scan<4, 4>>},
    {.name = "scan", .attempt = planned_by<plan_scan<1, 16>>},
    {.name = "generic", .attempt = fallback<run_generic>},
};

void check(const Arguments& arguments) {
  clouds::check_search(arguments);
  const double radius = arguments.real("radius");
  if (!(radius >= 0)) fail(ErrorKind::value, "radius must not be negative or nan, got ", radius);
  if (const double min_radius = arguments.real("min_radius");
      std::isnan(min_radius) || min_radius < 0 || min_radius > radius) {
    fail(ErrorKind::value, "min_radius must be between 0 and radius (", radius, "), got ", min_radius);
  }
}

// Buckets cost some 10 instructions for each hit. With h hits, a scan stops after N * k / h points, at half of one for
// each. This is the h at which the two are equal.
int most_hits(const clouds::Search& search) {
  return static_cast<int>(std::sqrt(0.05 * search.point_count() * search.k())) + search.k();
}

void run(const Call& call) {
  if (call.outputs[0].elements() == 0) return;
  const Arguments& arguments = call.arguments;
  const Tensor& points = arguments.tensor("points");
  const clouds::Search search{view_of<3>(arguments.tensor("queries")), view_of<3>(points), view_of<3>(call.outputs[0])};
  run_best(call, "ball_query", kCandidates,
           {{search, arguments.real("min_radius"), arguments.real("radius"), most_hits(search)}, points.dtype});
}

std::vector<SampleCall> common_calls() {
  std::vector<SampleCall> calls;
  const auto add = [&](Dtype dtype, int64_t points, int64_t k) {
    const Values values{sample_tensor(dtype, {8, 512, 3}), sample_tensor(dtype, {8, points, 3}), k, 0.2};
    calls.push_back({values, dtype == Dtype::float32});
  };
  for (const Dtype dtype : kFloatDtypes) add(dtype, 1024, 32);
  for (const int64_t k : {32, 64}) add(Dtype::float32, 40'000, k);
  return calls;
}

}  // namespace

void define(std::vector<Operator>& operators) {
  operators.push_back({
      .signature = "ball_query(queries: T[B, M, 3], points: T[B, N, 3], k: int, radius: float, min_radius: float = 0)"
                   " -> (indices: int64[B, M, k])",
      .check = check,
      .run = run,
      .common_calls = common_calls,
  });
}

}  // namespace jitops::ops::ball_query
