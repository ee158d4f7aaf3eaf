// Chooses between one kernel, for small groups, and the matrix products of lowering.cpp.
#include <numeric>

#include "deform_conv2d/launch_shapes.cuh"
#include "ops/deform_conv2d/problem.hpp"
#include "ops/shared/deformable_sampler.hpp"

namespace jitops::ops::deform_conv2d {
namespace {

using namespace kernels::deformable;

struct DirectConfig {
  Constant values, filters, channels, run, taps;
};

constinit TunedKernel<SmallConvolution, DirectConfig> direct_convolution{"deform_conv2d/direct_convolution.cuh",
                                                                         "deformable::DirectConvolution"};

struct Problem {
  const Call& call;  // only its arguments and outputs
  ConvolutionShape shape{call.arguments};
  const Tensor& input = call.arguments.tensor("input");
  int64_t filters = shape.filters / shape.groups;  // of one group
  int64_t channels = shape.channels / shape.groups;

  [[nodiscard]] SmallConvolution params() const {
    return {view_of<4>(input),
            view_of<4>(call.outputs[0]),
            any_float_view_of<4>(call.arguments.tensor("weight")),
            any_float_view_of<1>(call.arguments.optional_tensor("bias")),
            shape.points(call.arguments.tensor("offset"), call.arguments.optional_tensor("mask")),
            Extent::of(shape.places),
            Extent::of(shape.groups),
            Extent::of(shape.channels / shape.offset_groups)};
  }
};

bool suits_direct(const Problem& problem) {
  // A thread keeps a sum for each filter, and takes the channels one after another.
  constexpr int64_t kWidestGroup = 64;
  constexpr int64_t kSharedFloats = 48 * 1024 / sizeof(float);
  const int64_t filters = next_multiple(problem.filters, kernels::kQuad);
  if (std::max(filters, problem.channels) > kWidestGroup || problem.input.elements() == 0) return false;
  const SmallConvolution params = problem.params();
  return filters * ((problem.channels * problem.shape.taps) + kDirectPlaces) <= kSharedFloats &&
         problem.input.dtype != Dtype::float64 && params.points.positions.type != kernels::FloatType::float64 &&
         are_small(params.input, params.output, params.weight, params.points.positions, params.points.scales);
}

// Beyond this a matrix product wins, and it does so sooner in half precision.
bool has_few_pairs(const Problem& problem, GpuSize /*gpu*/) {
  return problem.filters * problem.channels <= (problem.input.dtype == Dtype::float32 ? 600 : 300);
}

OneLaunch<SmallConvolution> plan_direct(const Problem& problem, GpuSize /*gpu*/) {
  const ConvolutionShape& shape = problem.shape;
  const DirectConfig config{.values = problem.input.dtype,
                            .filters = problem.filters,
                            .channels = problem.channels,
                            .run = std::gcd(problem.channels, shape.channels / shape.offset_groups),
                            .taps = shape.taps};
  const int64_t lines = ceil_div(shape.images * shape.places, kDirectPlaces);
  return {direct_convolution.with(config, {lines * shape.groups, kDirectThreads}), problem.params()};
}

void run_lowered(const Call& call, const Problem& /*problem*/) { run_lowered_forward(call); }

constexpr Candidate<Problem> kCandidates[]{
    {.name = "direct", .serves = suits_direct, .pays = has_few_pairs, .attempt = planned_by<plan_direct>},
    {.name = "lowered", .attempt = fallback<run_lowered>},
};

}  // namespace

void run_forward(const Call& call) { run_best(call, "deform_conv2d", kCandidates, {call}); }

}  // namespace jitops::ops::deform_conv2d
