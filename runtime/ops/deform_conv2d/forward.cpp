// Chooses among one kernel for small groups, the implicit product for few filters, and the matrix products of
// lowering.cpp.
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

SmallConvolution params_of(const Convolution& problem) {
  const Arguments& arguments = problem.call.arguments;
  const ConvolutionShape& shape = problem.shape;
  return {view_of<4>(problem.input),
          view_of<4>(problem.call.outputs[0]),
          any_float_view_of<4>(arguments.tensor("weight")),
          any_float_view_of<1>(arguments.optional_tensor("bias")),
          shape.points(arguments.tensor("offset"), arguments.optional_tensor("mask")),
          Extent::of(shape.places),
          Extent::of(shape.groups),
          Extent::of(shape.head_channels())};
}

bool suits_direct(const Convolution& problem) {
  // A thread keeps a sum for each filter, and takes the channels one after another.
  constexpr int64_t kWidestGroup = 64;
  constexpr int64_t kSharedFloats = 48 * 1024 / sizeof(float);
  const int64_t filters = next_multiple(problem.filters, kernels::kQuad);
  if (std::max(filters, problem.channels) > kWidestGroup || problem.input.elements() == 0) return false;
  const SmallConvolution params = params_of(problem);
  return filters * ((problem.channels * problem.shape.taps) + kDirectPlaces) <= kSharedFloats &&
         problem.input.dtype != Dtype::float64 && params.points.positions.type != kernels::FloatType::float64 &&
         are_small(params.input, params.output, params.weight, params.points.positions, params.points.scales);
}

// Beyond this a matrix product wins, and it does so sooner in half precision.
bool has_few_pairs(const Convolution& problem, GpuSize /*gpu*/) {
  return problem.filters * problem.channels <= (problem.input.dtype == Dtype::float32 ? 600 : 300);
}

OneLaunch<SmallConvolution> plan_direct(const Convolution& problem, GpuSize /*gpu*/) {
  const ConvolutionShape& shape = problem.shape;
  const DirectConfig config{.values = problem.input.dtype,
                            .filters = problem.filters,
                            .channels = problem.channels,
                            .run = std::gcd(problem.channels, shape.head_channels()),
                            .taps = shape.taps};
  const int64_t lines = ceil_div(shape.images * shape.places, kDirectPlaces);
  return {direct_convolution.with(config, {lines * shape.groups, kDirectThreads}), params_of(problem)};
}

void run_lowered(const Call& call, const Convolution& /*problem*/) { run_lowered_forward(call); }

}  // namespace

void run_forward(const Call& call) {
  const Candidate<Convolution> candidates[]{
      {.name = "direct", .serves = suits_direct, .pays = has_few_pairs, .attempt = planned_by<plan_direct>},
      kImplicit,
      {.name = "lowered", .attempt = fallback<run_lowered>},
  };
  run_best(call, "deform_conv2d", candidates, {call});
}

}  // namespace jitops::ops::deform_conv2d
