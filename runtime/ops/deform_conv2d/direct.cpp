
#include <numeric>

#include "deform_conv2d/launch_shapes.cuh"
#include "dispatch/kernel_arguments.hpp"
#include "ops/deform_conv2d/problem.hpp"
#include "ops/shared/deformable_sampler.hpp"

namespace jitops::ops::deform_conv2d {
namespace {

using namespace kernels::deformable;

constinit Kernel direct_convolution{"deform_conv2d/direct_convolution.cuh", "deformable::DirectConvolution"};

bool is_small_group(Dtype dtype, int64_t filters, int64_t channels, int64_t taps) {
  // A thread keeps a sum for each filter, and takes the channels one after another.
  constexpr int64_t kWidestGroup = 64;
  constexpr int64_t kSharedFloats = 48 * 1024 / sizeof(float);
  // Beyond this a matrix product wins, and it does so sooner in half precision.
  const int64_t most_pairs = dtype == Dtype::float32 ? 600 : 300;
  return std::max(filters, channels) <= kWidestGroup && filters * channels <= most_pairs &&
         kernels::next_multiple(filters, kernels::kQuad) * ((channels * taps) + kDirectPlaces) <= kSharedFloats;
}

}  // namespace

bool try_direct_forward(const Call& call) {
  const Arguments& arguments = call.arguments;
  const ConvolutionShape shape(arguments);
  const Tensor& input = arguments.tensor("input");
  const Tensor& offset = arguments.tensor("offset");
  const int64_t filters = shape.filters / shape.groups;
  const int64_t channels = shape.channels / shape.groups;
  if (call.backend.is_cpu() || std::max(input.dtype, offset.dtype) == Dtype::float64 || input.elements() == 0 ||
      !is_small_group(input.dtype, filters, channels, shape.taps)) {
    return false;
  }
  const SmallConvolution params{view_of<4>(input),
                                view_of<4>(call.outputs[0]),
                                any_float_view_of<4>(arguments.tensor("weight")),
                                any_float_view_of<1>(arguments.optional_tensor("bias")),
                                shape.points(offset, arguments.optional_tensor("mask")),
                                Extent::of(shape.places),
                                Extent::of(shape.groups),
                                Extent::of(shape.channels / shape.offset_groups)};
  const Variant variant =
      direct_convolution(input.dtype, filters, channels, std::gcd(channels, params.head_channels.size), shape.taps);
  if (!are_small(params.input, params.output, params.weight, params.points.positions, params.points.scales) ||
      !call.can_use(variant)) {
    return false;
  }
  const int64_t lines = kernels::ceil_div(shape.images * shape.places, kDirectPlaces);
  call.backend.launch(variant, {lines * shape.groups, kDirectThreads}, &params);
  return true;
}

}  // namespace jitops::ops::deform_conv2d
