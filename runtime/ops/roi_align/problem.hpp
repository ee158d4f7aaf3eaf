// A call of roi_align, for one map or a pyramid, and what its two passes share in choosing their kernels.
#pragma once

#include "dispatch/candidates.hpp"
#include "dispatch/kernel_arguments.hpp"
#include "roi_align/generic.cuh"
#include "roi_align/params.cuh"

namespace jitops::ops::roi_align {

struct RoiAlign {
  std::span<const Tensor> maps;  // features in the forward pass, their gradients in the backward pass
  std::array<double, kernels::roi_align::kMaxLevels> scales;
  const Tensor& boxes;
  const Tensor& pooled;  // the output, or its gradient
  const Tensor* max_of;
  std::span<const Tensor> argmax;  // empty, or each maximum's y and x: written forward, and read backward
  int sampling_ratio;
  bool aligned;
  bool inclusive = false;
  double canonical_scale = 0;
  double canonical_level = 0;
  bool ordered = false;  // whether the backward pass must do without atomics

  Precision precision = Precision::of(pooled, boxes);
  int64_t rois = pooled.sizes[0];
  int64_t channels = pooled.sizes[1];
  int rows = static_cast<int>(pooled.sizes[2]);
  int columns = static_cast<int>(pooled.sizes[3]);

  [[nodiscard]] bool takes_max() const { return max_of != nullptr || !argmax.empty(); }
  [[nodiscard]] int sum_bytes() const { return info(widened(precision.values)).bytes; }
  [[nodiscard]] int64_t channel_groups() const { return kernels::ceil_div(channels, kernels::pooling::kChannelGroup); }
  [[nodiscard]] int64_t bin_items() const { return rois * channel_groups() * rows * columns; }
};

void launch_forward(const Call& call, const RoiAlign& problem);
void launch_backward(const Call& call, RoiAlign problem);

kernels::roi_align::Pooling pooling_of(const RoiAlign& problem);
kernels::roi_align::GenericParams generic_params(const RoiAlign& problem);

bool suits_tuned_kernels(const RoiAlign& problem);
bool overlaps_heavily(const RoiAlign& problem);
int common_vector_width(std::span<const Tensor> maps, int dimension, int limit);

// For the kernels of teams.cuh.
using Teams = OneLaunch<kernels::roi_align::TeamParams>;
bool suits_teams(const RoiAlign& problem);
Teams plan_teams(TunedKernel<kernels::roi_align::TeamParams>& kernel, const RoiAlign& problem,
                 int64_t most_blocks = kMaxBlocks);

template <template <class, class, bool> class Body>
void run_generic(const Call& call, Kernel& kernel, const RoiAlign& problem,
                 const kernels::roi_align::GenericParams& params, int64_t items) {
  // Four samples of four neighbours in each channel of a group, as a guess at any roi.
  const int64_t item_cost =
      std::max<int64_t>(problem.bin_items() / std::max<int64_t>(items, 1), 1) * 16 * kernels::pooling::kChannelGroup;
  const Variant variant = kernel(problem.precision.values, problem.precision.coordinates, problem.takes_max());
  problem.precision.with_types([&]<class T, class Real>() {
    if (problem.takes_max()) return run_loop<Body<T, Real, true>>(call, variant, params, items, item_cost);
    run_loop<Body<T, Real, false>>(call, variant, params, items, item_cost);
  });
}

}  // namespace jitops::ops::roi_align
