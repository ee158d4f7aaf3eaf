// Launches the sampling that ms_deform_attn and deform_conv2d share. shared/deformable/sample.cuh describes it.
#pragma once

#include <algorithm>

#include "dispatch/family.hpp"
#include "shared/deformable/attention.cuh"
#include "shared/deformable/convolution.cuh"

namespace jitops {

// Of a GPU's caches.
inline constexpr int64_t kLineBytes = 128;

// The tuned kernels round counts up to whole blocks.
inline constexpr Indexing kRoundedUp{.headroom = 2};

// Whether the tuned kernels can index these. They take no negative strides.
template <int... kRanks>
bool are_small(const kernels::View<kRanks>&... views) {
  return ((std::ranges::min(views.stride) >= 0 && fits_in_32_bits(views.size, views.stride, kRoundedUp)) && ...);
}

template <int kKind>
struct DeformableSampler {
  const Call& call;
  kernels::deformable::Points<kKind> points;
  Tensor vectors;
  int64_t samples;                       // of each site
  int64_t nearby;                        // how many that follow each other lie on the same map
  kernels::AnyFloatView<4> direction{};  // see DirectedSample

  // For a family's own tuned kernels, which index as the shared ones do.
  [[nodiscard]] kernels::deformable::Sampling<kKind> params(const Tensor& map) const;
  [[nodiscard]] bool suits_tuned(const Tensor* map, const Tensor* sums) const;

  // Fills the vectors.
  void gather(const Tensor& map) const;

  // Here the vectors are gradients. Given the map, this stores the points' gradients; given sums, it adds the map's to
  // them.
  void differentiate(const Tensor* map, const Tensor* sums) const;
};

}  // namespace jitops
