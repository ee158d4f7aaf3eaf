#include "furthest_point_sample/generic.cuh"
#include "ops/shared/clouds.hpp"

namespace jitops::ops::furthest_point_sample {
namespace {

using kernels::furthest_point_sample::Generic;
using kernels::furthest_point_sample::Sampling;

struct InRegistersConfig {
  Constant values, block_threads, per_thread;
};

struct ByBucketsConfig {
  Constant coordinates, block_threads, batch;
};

constinit Kernel generic{"furthest_point_sample/generic.cuh", "furthest_point_sample::Generic"};
constinit TunedKernel<Sampling, InRegistersConfig> in_registers{"furthest_point_sample/in_registers.cuh",
                                                                "furthest_point_sample::InRegisters"};
constinit TunedKernel<Sampling, ByBucketsConfig> by_buckets{"furthest_point_sample/by_buckets.cuh",
                                                            "furthest_point_sample::ByBuckets"};

struct Problem {
  Sampling params;
  Dtype dtype;

  [[nodiscard]] int64_t batch() const { return params.points.size[0]; }
  [[nodiscard]] int64_t points() const { return params.points.size[1]; }
  [[nodiscard]] size_t real_bytes() const { return info(widened(dtype)).bytes; }
};

// A point takes four numbers, and the cloud may have half of the 256 KiB of registers that any GPU gives a block.
bool fits_registers(const Problem& problem) { return problem.points() * 4 * problem.real_bytes() <= 128 * 1024; }

OneLaunch<Sampling> plan_in_registers(const Problem& problem, GpuSize /*gpu*/) {
  // Beyond four warps, more points for each thread cost less than the wider reduction would.
  const int per_thread = problem.points() <= 1024 ? 8 : 16;
  const auto needed = static_cast<int>(std::bit_ceil<uint64_t>(ceil_div(problem.points(), per_thread)));
  const int threads = std::max(needed, kWarpSize);
  const InRegistersConfig config{.values = problem.dtype, .block_threads = threads, .per_thread = per_thread};
  return {in_registers.with(config, {problem.batch(), threads}), problem.params};
}

struct ByBucketsPlan {
  clouds::BucketSort sort;
  Launch<Sampling> sample;

  [[nodiscard]] bool is_offered(const Call& call) const { return are_offered(call, sort, sample); }

  void launch(const Call& call, const Problem& problem) const {
    const auto [sorted, nearest] = sort(call, problem.real_bytes());
    sample(call, {problem.params.points, problem.params.samples, nearest, sorted});
  }
};

ByBucketsPlan plan_by_buckets(const Problem& problem, GpuSize /*gpu*/) {
  constexpr int kThreads = 512;
  const int run = ceil_div(clouds::bucket_count(problem.params.points), kThreads);
  const ByBucketsConfig config{
      .coordinates = widened(problem.dtype), .block_threads = kThreads, .batch = ceil_div(run, ceil_div(run, 5))};
  return {{problem.params.points, problem.dtype}, by_buckets.with(config, {problem.batch(), kThreads})};
}

void run_generic(const Call& call, const Problem& problem) {
  Sampling params = problem.params;
  params.nearest = call.workspaces(problem.batch() * problem.points() * problem.real_bytes())[0];
  with_float_type(problem.dtype, [&]<class T>() {
    run_loop<Generic<T>>(call, generic(problem.dtype), params, problem.batch(),
                         problem.points() * params.samples.size[1]);
  });
}

constexpr Candidate<Problem> kCandidates[]{
    {.name = "registers", .serves = fits_registers, .attempt = planned_by<plan_in_registers>},
    {.name = "buckets", .attempt = planned_by<plan_by_buckets>},
    {.name = "generic", .attempt = fallback<run_generic>},
};

void check(const Arguments& arguments) {
  clouds::check_point_count(arguments, "points");
  arguments.require_range("count", 0, kernels::clouds::kMaxPoints);
  const Tensor& points = arguments.tensor("points");
  if (const int64_t count = arguments.integer("count"); count > 0 && points.sizes[0] > 0 && points.sizes[1] == 0) {
    fail(ErrorKind::value, "cannot pick ", count, " of no points; points has shape ", shape_text(points.shape()));
  }
}

void run(const Call& call) {
  if (call.outputs[0].elements() == 0) return;
  const Tensor& points = call.arguments.tensor("points");
  run_best(call, "furthest_point_sample", kCandidates,
           {{any_float_view_of<3>(points), view_of<2>(call.outputs[0])}, points.dtype});
}

// On a GPU the generic kernel has one thread for a cloud, so every dtype gets the kernels for any size too.
std::vector<SampleCall> common_calls() {
  std::vector<SampleCall> calls;
  const auto add = [&](Dtype dtype, int64_t points) {
    calls.push_back({{sample_tensor(dtype, {8, points, 3}), int64_t{128}}});
  };
  for (const Dtype dtype : kFloatDtypes) add(dtype, 16'384);
  for (const int64_t points : {256, 512, 1024, 2048, 4096, 20'000, 40'000, 60'000}) add(Dtype::float32, points);
  return calls;
}

}  // namespace

void define(std::vector<Operator>& operators) {
  operators.push_back({
      .signature = "furthest_point_sample(points: T[B, N, 3], count: int) -> (samples: int64[B, count])",
      .check = check,
      .run = run,
      .common_calls = common_calls,
  });
}

}  // namespace jitops::ops::furthest_point_sample
