// A call of roi_align, for one map or a pyramid, and what its two passes share in choosing their kernels.
#pragma once

#include <cmath>

#include "dispatch/family.hpp"
#include "roi_align/generic.cuh"
#include "roi_align/params.cuh"

namespace jitops::ops::roi_align {

using namespace kernels::roi_align;

struct RoiAlign {
  std::span<const Tensor> maps;  // features in the forward pass, their gradients in the backward pass
  std::array<double, kMaxLevels> scales;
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
  [[nodiscard]] int64_t channel_groups() const { return ceil_div(channels, kChannelGroup); }
  [[nodiscard]] int64_t bin_items() const { return rois * channel_groups() * rows * columns; }
};

void launch_forward(const Call& call, const RoiAlign& problem);
void launch_backward(const Call& call, const RoiAlign& problem);

inline Pooling pooling_of(const RoiAlign& problem) {
  Pooling pooling{
      .boxes = any_float_view_of<2>(problem.boxes),
      .pooled = view_of<4>(problem.pooled),
      .sampling_ratio = problem.sampling_ratio,
      .aligned = problem.aligned,
      .inclusive = problem.inclusive,
      .level_count = static_cast<int>(problem.maps.size()),
      .canonical_scale = problem.canonical_scale,
      .canonical_level = problem.canonical_level,
      .finest_level = problem.maps.size() > 1 ? std::round(-std::log2(problem.scales[0])) : 0,
  };
  for (size_t level = 0; level < problem.maps.size(); ++level) {
    pooling.levels[level] = {view_of<4>(problem.maps[level]), problem.scales[level]};
  }
  return pooling;
}

inline GenericParams generic_params(const RoiAlign& problem) {
  GenericParams params{.pooling = pooling_of(problem)};
  if (problem.max_of != nullptr) params.max_of = view_of<4>(*problem.max_of);
  if (!problem.argmax.empty()) {
    params.argmax_y = view_of<4>(problem.argmax[0]);
    params.argmax_x = view_of<4>(problem.argmax[1]);
  }
  return params;
}

// Tuned kernels index within an image in 32 bits, and count on a float resolving a fraction of a pixel.
inline bool is_small_average(const RoiAlign& problem) {
  constexpr int64_t kLargestSize = 1 << 20;
  const auto is_small = [](const Tensor& tensor) {
    return fits_in_32_bits(tensor, kWithinSlices) &&
           std::max({tensor.sizes[1], tensor.sizes[2], tensor.sizes[3]}) <= kLargestSize;
  };
  return !problem.takes_max() && problem.pooled.elements() > 0 && is_small(problem.pooled) &&
         std::ranges::all_of(problem.maps, is_small);
}

// All but the teams also give each bin of an axis a lane.
inline bool has_few_bins(const RoiAlign& problem) { return std::max(problem.rows, problem.columns) <= kWarpSize; }

inline bool suits_tuned_kernels(const RoiAlign& problem) { return has_few_bins(problem) && is_small_average(problem); }

// In pixels, for a roi that covers the coarsest map, which gets the largest rois.
inline int64_t widest_bin(const RoiAlign& problem) {
  const Tensor& coarsest = problem.maps.back();
  return std::max(ceil_div(coarsest.sizes[2], problem.rows), ceil_div(coarsest.sizes[3], problem.columns));
}

inline bool overlaps_heavily(const RoiAlign& problem) {
  return problem.maps.size() == 1 && problem.pooled.elements() >= 4 * problem.maps[0].elements();
}

inline int common_vector_width(std::span<const Tensor> maps, int dimension, int limit) {
  for (const Tensor& map : maps) limit = std::min(limit, map.vector_width(dimension, std::max(limit, 1)));
  return limit;
}

// For the kernels of teams.cuh.
struct TeamConfig {
  Constant values, coordinates, channels;
};
using TeamKernel = TunedKernel<TeamParams, TeamConfig>;
using Teams = OneLaunch<TeamParams>;

inline int64_t team_count(const RoiAlign& problem) {
  return problem.pooled.places() * ceil_div(problem.channels, kTeamChannels);
}

inline bool suits_teams(const RoiAlign& problem) {
  return is_small_average(problem) && fits_in_32_bits(team_count(problem));
}

inline Teams plan_teams(TeamKernel& kernel, const RoiAlign& problem, TeamShape shape,
                        int64_t most_blocks = kMaxBlocks) {
  const int64_t groups = ceil_div(problem.channels, kTeamChannels);
  const int64_t blocks = ceil_div(team_count(problem), kTeamBlockThreads >> shape.bits());
  const TeamConfig config{.values = problem.precision.values,
                          .coordinates = problem.precision.coordinates,
                          .channels = problem.channels == 1 ? 1 : kTeamChannels};
  return {kernel.with(config, {std::min(blocks, most_blocks), kTeamBlockThreads}),
          {pooling_of(problem), nullptr, shape, Divisor::of(problem.columns), Divisor::of(problem.rows),
           Divisor::of(groups)}};
}

template <template <class, class, bool> class Body>
void run_generic(const Call& call, Kernel& kernel, const RoiAlign& problem, const GenericParams& params,
                 int64_t items) {
  // Four samples of four neighbours in each channel of a group, as a guess at any roi.
  const int64_t item_cost =
      std::max<int64_t>(problem.bin_items() / std::max<int64_t>(items, 1), 1) * 16 * kChannelGroup;
  const Variant variant = kernel(problem.precision.values, problem.precision.coordinates, problem.takes_max());
  problem.precision.with_types([&]<class T, class Real>() {
    if (problem.takes_max()) return run_loop<Body<T, Real, true>>(call, variant, params, items, item_cost);
    run_loop<Body<T, Real, false>>(call, variant, params, items, item_cost);
  });
}

}  // namespace jitops::ops::roi_align
