#pragma once

#include "dispatch/family.hpp"
#include "shared/deformable/convolution.cuh"

namespace jitops::ops::deform_conv2d {

// The sizes of a call to deform_conv2d, or to its backward operator.
struct ConvolutionShape {
  // Throws unless the arguments agree with each other.
  explicit ConvolutionShape(const Arguments& arguments);

  // For all of the images, or some, and their places from `first_place`.
  [[nodiscard]] kernels::deformable::Points<kernels::deformable::convolution> points(const Tensor& offset,
                                                                                     const Tensor* mask,
                                                                                     int64_t first_place = 0) const;

  // Those that share their offsets.
  [[nodiscard]] int64_t head_channels() const { return channels / offset_groups; }

  kernels::deformable::Axis rows{};
  kernels::deformable::Axis columns{};
  int64_t images;
  int64_t channels;
  int64_t filters;
  int64_t places;  // in an image of the output
  int64_t taps;
  int64_t groups;
  int64_t offset_groups;
};

// A forward pass.
struct Convolution {
  const Call& call;  // only its arguments and outputs
  ConvolutionShape shape{call.arguments};
  const Tensor& input = call.arguments.tensor("input");
  int64_t filters = shape.filters / shape.groups;  // of one group
  int64_t channels = shape.channels / shape.groups;
};

extern const Candidate<Convolution> kImplicit;  // NOLINT(*-identifier-naming): it is defined constexpr

void run_forward(const Call& call);

// With a direction, each pass is replaced by its derivative as the offsets move that way.
void run_lowered_forward(const Call& call, const Tensor* direction = nullptr);
void run_lowered_backward(const Call& call, const Tensor* direction = nullptr);

}  // namespace jitops::ops::deform_conv2d
