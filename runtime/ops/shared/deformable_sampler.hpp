// Launches the sampling that ms_deform_attn and deform_conv2d share. shared/deformable/sample.cuh describes it.
#pragma once

#include "dispatch/call.hpp"
#include "shared/deformable/attention.cuh"
#include "shared/deformable/convolution.cuh"

namespace jitops {

// Of a GPU's caches.
inline constexpr int64_t kLineBytes = 128;

// Half the range of an int, which leaves room to round counts up to whole blocks.
inline constexpr int64_t kLargestIndex = (int64_t{1} << 30) - 1;

// Whether all offsets lie between 0 and kLargestIndex.
template <int kRank, class... Others>
bool are_small(const kernels::View<kRank>& view, const Others&... others) {
  double span = 0;
  for (int dimension = 0; dimension < kRank; ++dimension) {
    if (view.stride[dimension] < 0 || view.size[dimension] >= kLargestIndex) return false;
    span += static_cast<double>(view.size[dimension] - 1) * static_cast<double>(view.stride[dimension]);
  }
  return span < kLargestIndex && (are_small(others) && ...);
}

template <int kKind>
struct DeformableSampler {
  const Call& call;
  kernels::deformable::Points<kKind> points;
  Tensor vectors;
  int64_t samples;  // of each site
  int64_t nearby;   // how many that follow each other lie on the same map

  // Fills the vectors.
  void gather(const Tensor& map) const;

  // Here the vectors are gradients. Given the map, this stores the points' gradients; given sums, it adds the map's to
  // them.
  void differentiate(const Tensor* map, const Tensor* sums) const;
};

}  // namespace jitops
