// Launches the sampling that ms_deform_attn and deform_conv2d share. deformable/sample.cuh describes it.
#pragma once

#include "deformable/attention.cuh"
#include "deformable/convolution.cuh"
#include "ops/call.hpp"

namespace jitops {

// Of a GPU's caches.
inline constexpr int64_t kLineBytes = 128;

template <int kKind>
struct DeformableSampler {
  const Call& call;
  kernels::deformable::Points<kKind> points;
  Tensor vectors;
  int64_t samples;  // of each site
  int64_t nearby;   // how many that follow each other lie on the same map

  // Fills the vectors.
  void gather(const Tensor& map) const;

  // For these two the vectors are gradients. The sums are added to.
  void scatter(const Tensor& sums) const;
  void differentiate_points(const Tensor& map) const;
};

}  // namespace jitops
