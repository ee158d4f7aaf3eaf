// Plans the forward pass that kernels_src/deform_conv2d/implicit_product.cuh describes.
#include "deform_conv2d/launch_shapes.cuh"
#include "ops/deform_conv2d/matrices.hpp"
#include "ops/deform_conv2d/problem.hpp"
#include "ops/shared/deformable_sampler.hpp"

namespace jitops::ops::deform_conv2d {
namespace {

using namespace kernels::deformable;
using kernels::kQuad;

struct ImplicitConfig {
  Constant filters, crews, two_heads;
};

constinit TunedKernel<ImplicitConvolution, ImplicitConfig> implicit_product{"deform_conv2d/implicit_product.cuh",
                                                                            "deformable::ImplicitProduct"};

constexpr int64_t kMostFilters = 64;
constexpr int kMostCrews = 4;

auto points_of(const Convolution& problem) {
  const Arguments& arguments = problem.call.arguments;
  return problem.shape.points(arguments.tensor("offset"), arguments.optional_tensor("mask"));
}

bool suits_implicit(const Convolution& problem) {
  const ConvolutionShape& shape = problem.shape;
  const Arguments& arguments = problem.call.arguments;
  if (problem.input.dtype != Dtype::float32 || shape.groups != 1 || shape.filters > kMostFilters ||
      shape.filters % kQuad != 0 || shape.channels % kBundleChannels != 0 ||
      (shape.head_channels() % kBundleChannels != 0 && shape.head_channels() != kQuad)) {
    return false;
  }
  const auto points = points_of(problem);
  return problem.input.elements() > 0 && fits_in_32_bits(problem.input.elements(), kRoundedUp) &&
         fits_in_32_bits(arguments.tensor("weight").elements()) &&
         points.positions.type != kernels::FloatType::float64 &&
         are_small(view_of<4>(problem.call.outputs[0]), points.positions, points.scales);
}

// As many as divide the bundles and are all resident at once.
int crews_of(const ConvolutionShape& shape, GpuSize gpu) {
  const int64_t room = int64_t{kImplicitResidentThreads} * gpu.sms;
  int crews = kMostCrews;
  while (crews > 1 && (shape.channels / kBundleChannels % crews != 0 || shape.images * shape.places * crews > room))
    crews /= 2;
  return crews;
}

// A crew takes its steps one after another, so there must be enough places to keep the GPU busy.
bool has_many_places(const Convolution& problem, GpuSize gpu) {
  const ConvolutionShape& shape = problem.shape;
  const int64_t with_most_crews = shape.filters <= kMostFilters / 2 ? 40 : 96;
  return shape.images * shape.places >= gpu.sms * (crews_of(shape, gpu) == kMostCrews ? with_most_crews : 128);
}

struct ImplicitPlan : OneLaunch<ImplicitConvolution> {
  void launch(const Call& call, const Convolution& problem) const {
    const ConvolutionShape& shape = problem.shape;
    const Tensor& input = problem.input;
    const int64_t pixels = input.sizes[2] * input.sizes[3];
    Tensor bundles =
        dense_tensor(input.device, Dtype::float32, {params.bundle_count, shape.images * pixels, kBundleChannels});
    Tensor bank = dense_tensor(input.device, Dtype::float32, {1, shape.channels * shape.taps, shape.filters});
    const auto [bundle_room, bank_room] = call.workspaces(bundles.bytes(), bank.bytes());
    bundles.data = bundle_room;
    bank.data = bank_room;
    Tensor by_channel = call.arguments.tensor("weight");
    std::swap(by_channel.sizes[0], by_channel.sizes[1]);
    std::swap(by_channel.strides[0], by_channel.strides[1]);
    planes_to_matrix(call, by_channel, {0, shape.taps}, bank);
    planes_to_matrix(call, input, {0, pixels}, bundles);

    ImplicitConvolution completed = params;
    completed.bundles = static_cast<const float*>(bundles.data);
    completed.bank = static_cast<const float*>(bank.data);
    kernel(call, completed);
  }
};

ImplicitPlan plan_implicit(const Convolution& problem, GpuSize gpu) {
  const ConvolutionShape& shape = problem.shape;
  const Tensor& output = problem.call.outputs[0];
  const Tensor* bias = problem.call.arguments.optional_tensor("bias");
  const int64_t across = ceil_div(output.sizes[3], kImplicitTileWidth);
  const int64_t down = ceil_div(output.sizes[2], 2 * kCrewWarps);
  const int crews = crews_of(shape, gpu);
  const ImplicitConfig config{.filters = next_multiple(shape.filters, kMostFilters / 2),
                              .crews = crews,
                              .two_heads = shape.head_channels() == kQuad};
  return {{implicit_product.with(config, {shape.images * down * across, crews * kCrewWarps * kWarpSize}),
           {.bias = any_float_view_of<1>(bias),
            .output = view_of<4>(output),
            .points = points_of(problem),
            .bundle_count = static_cast<int>(shape.channels / kBundleChannels),
            .bundle_stride = static_cast<int>(problem.input.places() * kBundleChannels),
            .bundles_per_head = Divisor::of(ceil_div(shape.head_channels(), kBundleChannels)),
            .tiles_across = Divisor::of(across),
            .tiles_down = Divisor::of(down),
            .stores_quads = output.has_vectors(3, kQuad)}}};
}

}  // namespace

constexpr Candidate<Convolution> kImplicit{
    .name = "implicit", .serves = suits_implicit, .pays = has_many_places, .attempt = planned_by<plan_implicit>};

}  // namespace jitops::ops::deform_conv2d
