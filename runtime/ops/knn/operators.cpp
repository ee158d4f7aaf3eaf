#include "knn/backward.cuh"
#include "knn/generic.cuh"
#include "knn/tangent.cuh"
#include "ops/shared/clouds.hpp"
#include "ops/shared/gradient_sums.hpp"

namespace jitops::ops::knn {
namespace {

using kernels::knn::Backward;
using kernels::knn::BackwardParams;
using kernels::knn::Generic;
using kernels::knn::NeighbourSearch;
using kernels::knn::Tangent;
using kernels::knn::TangentParams;
using Plan = clouds::SearchPlan<NeighbourSearch>;

struct SearchConfig {
  Constant values, per_lane;
};

constinit Kernel generic{"knn/generic.cuh", "knn::Generic"};
constinit TunedKernel<NeighbourSearch, SearchConfig> scan{"knn/scan.cuh", "knn::Scan"};
constinit TunedKernel<NeighbourSearch, SearchConfig> by_buckets{"knn/by_buckets.cuh", "knn::ByBuckets"};
constinit Kernel backward{"knn/backward.cuh", "knn::Backward"};
constinit Kernel tangent{"knn/tangent.cuh", "knn::Tangent"};

struct Problem {
  NeighbourSearch params;
  Dtype dtype;

  [[nodiscard]] SearchConfig config() const { return {.values = dtype, .per_lane = clouds::keys_per_lane(params)}; }
};

bool can_scan(const Problem& problem) { return clouds::keys_fit_a_warp(problem.params); }

bool can_sort(const Problem& problem) { return can_scan(problem) && problem.params.point_count() > 0; }

bool sorting_pays(const Problem& problem, GpuSize gpu) {
  return problem.params.point_count() >= 512 && clouds::total_queries(problem.params) >= 8 * gpu.sms;
}

// A warp's fixed cost exceeds one thread's whole search of a tiny cloud, if there are queries enough to fill the GPU.
bool scanning_pays(const Problem& problem, GpuSize gpu) {
  const NeighbourSearch& search = problem.params;
  return int64_t{search.point_count()} * search.k() > 192 || clouds::total_queries(search) < 256 * gpu.sms;
}

Plan plan_by_buckets(const Problem& problem, GpuSize /*gpu*/) {
  return {by_buckets.with(problem.config(), clouds::search_grid(problem.params)),
          clouds::BucketSort(problem.params.points, problem.dtype)};
}

Plan plan_scan(const Problem& problem, GpuSize /*gpu*/) {
  return {scan.with(problem.config(), clouds::search_grid(problem.params))};
}

void run_generic(const Call& call, const Problem& problem) {
  NeighbourSearch params = problem.params;
  const int64_t queries = clouds::total_queries(params);
  with_float_type(problem.dtype, [&]<class T>() {
    params.heaps = call.workspaces(queries * params.k() * sizeof(typename Generic<T>::Key))[0];
    run_loop<Generic<T>>(call, generic(problem.dtype), params, queries, params.point_count() + params.k());
  });
}

constexpr Candidate<Problem> kCandidates[]{
    {.name = "buckets", .serves = can_sort, .pays = sorting_pays, .attempt = planned_by<plan_by_buckets>},
    {.name = "scan", .serves = can_scan, .pays = scanning_pays, .attempt = planned_by<plan_scan>},
    {.name = "generic", .attempt = fallback<run_generic>},
};

void run_forward(const Call& call) {
  if (call.outputs[0].elements() == 0) return;
  const Tensor& queries = call.arguments.tensor("queries");
  const Tensor& points = call.arguments.tensor("points");
  NeighbourSearch params{{view_of<3>(queries), view_of<3>(points), view_of<3>(call.outputs[1])}};
  params.distances = view_of<3>(call.outputs[0]);
  params.queries_are_points =
      queries.data == points.data && queries.sizes == points.sizes && queries.strides == points.strides;
  run_best(call, "knn", kCandidates, {params, points.dtype});
}

void run_backward(const Call& call) {
  const Arguments& arguments = call.arguments;
  const Tensor& queries = arguments.tensor("queries");
  const Tensor& indices = arguments.tensor("indices");
  BackwardParams params{.grad_distances = view_of<3>(arguments.tensor("grad_distances")),
                        .queries = view_of<3>(queries),
                        .points = view_of<3>(arguments.tensor("points")),
                        .indices = view_of<3>(indices),
                        .queries_per_item = call.backend.is_cpu() ? std::max<int64_t>(queries.sizes[1], 1) : 1};
  if (arguments.flag("want_grad_queries")) params.grad_queries = view_of<3>(call.outputs[0]);
  std::optional<GradientSums> sums;
  if (arguments.flag("want_grad_points")) {
    call.refuse_if_deterministic("the points' gradient");
    params.point_sums = view_of<3>(sums.emplace(call, call.outputs[1]).tensor());
  }
  with_float_type(queries.dtype, [&]<class T>() {
    run_loop<Backward<T>>(call, backward(queries.dtype), params,
                          queries.sizes[0] * queries.sizes[1] / params.queries_per_item,
                          params.queries_per_item * 10 * indices.sizes[2]);
  });
  if (sums) sums->finish(call);
}

void run_tangent(const Call& call) {
  const auto input = [&](std::string_view name) { return view_of<3>(call.arguments.tensor(name)); };
  const Tensor& tangents = call.outputs[0];
  const TangentParams params{input("queries"),          input("points"),           input("indices"),
                             input("query_directions"), input("point_directions"), view_of<3>(tangents)};
  with_float_type(tangents.dtype, [&]<class T>() {
    run_loop<Tangent<T>>(call, tangent(tangents.dtype), params, tangents.elements(), 14);
  });
}

std::vector<SampleCall> common_calls() {
  std::vector<SampleCall> calls;
  const auto add = [&](Dtype dtype, int64_t k) {
    const Values values{sample_tensor(dtype, {8, 512, 3}), sample_tensor(dtype, {8, 4096, 3}), k};
    calls.push_back({values, dtype == Dtype::float32});
  };
  for (const Dtype dtype : kFloatDtypes) add(dtype, 16);
  add(Dtype::float32, 64);
  return calls;
}

// kValues(cloud, indices) gives a call's arguments. With three neighbours, distances have the shape of a cloud.
template <auto kValues>
std::vector<SampleCall> in_each_dtype() {
  std::vector<SampleCall> calls;
  calls.reserve(kFloatDtypes.size());
  for (const Dtype dtype : kFloatDtypes) {
    calls.push_back({kValues(sample_tensor(dtype, {8, 512, 3}), sample_tensor(Dtype::int64, {8, 512, 3}))});
  }
  return calls;
}

Values backward_values(const Tensor& cloud, const Tensor& indices) {
  return {cloud, cloud, cloud, indices, true, true};
}
Values tangent_values(const Tensor& cloud, const Tensor& indices) { return {cloud, cloud, indices, cloud, cloud}; }

}  // namespace

void define(std::vector<Operator>& operators) {
  operators.push_back({
      .signature =
          "knn(queries: T[B, M, 3], points: T[B, N, 3], k: int) -> (distances: T[B, M, k], indices: int64[B, M, k])",
      .derivative = {"queries, points = knn_backward(grad_distances, queries, points, indices)"},
      .check = clouds::check_search,
      .run = run_forward,
      .common_calls = common_calls,
  });

  operators.push_back({
      .signature = "knn_backward(grad_distances: T[B, M, K], queries: T[B, M, 3], points: T[B, N, 3],"
                   " indices: int64[B, M, K], want_grad_queries: bool, want_grad_points: bool)"
                   " -> (grad_queries: T[B, M, 3]?, grad_points: T[B, N, 3]?)",
      // It is linear in grad_distances, and linear in the two clouds taken together.
      .derivative =
          {
              "grad_distances = knn_tangent(queries, points, indices, grad_grad_queries, points.zeros)",
              "grad_distances = knn_tangent(queries, points, indices, queries.zeros, grad_grad_points)",
              "queries, points = knn_backward(grad_distances, grad_grad_queries, points.zeros, indices)",
              "queries, points = knn_backward(grad_distances, queries.zeros, grad_grad_points, indices)",
          },
      .run = run_backward,
      .common_calls = in_each_dtype<backward_values>,
  });

  operators.push_back({
      .signature = "knn_tangent(queries: T[B, M, 3], points: T[B, N, 3], indices: int64[B, M, K],"
                   " query_directions: T[B, M, 3], point_directions: T[B, N, 3]) -> (tangents: T[B, M, K])",
      .derivative =
          {
              "queries, points = knn_backward(grad_tangents, query_directions, point_directions, indices)",
              "query_directions, point_directions = knn_backward(grad_tangents, queries, points, indices)",
          },
      .run = run_tangent,
      .common_calls = in_each_dtype<tangent_values>,
  });
}

}  // namespace jitops::ops::knn
