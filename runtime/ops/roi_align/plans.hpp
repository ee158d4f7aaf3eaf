// What roi_align's forward and backward passes share in choosing their kernels.
#pragma once

#include <optional>

#include "dispatch/kernel_arguments.hpp"
#include "ops/roi_align/problem.hpp"
#include "roi_align/generic.cuh"
#include "roi_align/params.cuh"

namespace jitops::ops::roi_align {

// What every choice of kernel starts from.
struct RoiAlignShape {
  Precision precision;
  int64_t rois;
  int64_t channels;
  int rows;
  int columns;

  explicit RoiAlignShape(const RoiAlign& problem)
      : precision(Precision::of(problem.pooled, problem.boxes)),
        rois(problem.pooled.sizes[0]),
        channels(problem.pooled.sizes[1]),
        rows(static_cast<int>(problem.pooled.sizes[2])),
        columns(static_cast<int>(problem.pooled.sizes[3])) {}

  [[nodiscard]] int element_bytes() const { return info(precision.values).bytes; }
  [[nodiscard]] int sum_bytes() const { return info(widened(precision.values)).bytes; }
  [[nodiscard]] int64_t channel_groups() const {
    return kernels::ceil_div(channels, kernels::roi_align::kChannelGroup);
  }
  [[nodiscard]] int64_t bin_items() const { return rois * channel_groups() * rows * columns; }
};

kernels::roi_align::Pooling pooling_of(const RoiAlign& problem);
kernels::roi_align::GenericParams generic_params(const RoiAlign& problem);

bool suits_tuned_kernels(const RoiAlign& problem, const RoiAlignShape& shape);
bool overlaps_heavily(const RoiAlign& problem);
int common_vector_width(std::span<const Tensor> maps, int dimension, int limit);

// A launch of one of the kernels in teams.cuh.
struct Teams {
  Variant variant;
  int64_t count;
  kernels::roi_align::TeamParams params;

  // Returns nothing unless teams can serve.
  static std::optional<Teams> plan(const Call& call, Kernel& kernel, const RoiAlign& problem,
                                   const RoiAlignShape& shape);
  void launch(const Call& call, int64_t most_blocks = kMaxBlocks) const;
};

template <template <class, class, bool> class Body>
void run_generic(const Call& call, Kernel& kernel, const RoiAlignShape& shape,
                 const kernels::roi_align::GenericParams& params, int64_t items) {
  // Four samples of four neighbours in each channel of a group, as a guess at any roi.
  const int64_t item_cost =
      std::max<int64_t>(shape.bin_items() / std::max<int64_t>(items, 1), 1) * 16 * kernels::roi_align::kChannelGroup;
  const bool takes_max = params.max_of.size[1] > 0 || params.argmax_y.size[1] > 0;
  const Variant variant = kernel(shape.precision.values, shape.precision.coordinates, takes_max);
  shape.precision.with_types([&]<class T, class Real>() {
    if (takes_max) return run_loop<Body<T, Real, true>>(call, variant, params, items, item_cost);
    run_loop<Body<T, Real, false>>(call, variant, params, items, item_cost);
  });
}

}  // namespace jitops::ops::roi_align
