#include "ops/roi_align/problem.hpp"

#include <cmath>

namespace jitops::ops::roi_align {

using namespace kernels::roi_align;
using kernels::ceil_div;
using kernels::Divisor;
using kernels::kWarpSize;

Pooling pooling_of(const RoiAlign& problem) {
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

GenericParams generic_params(const RoiAlign& problem) {
  GenericParams params{.pooling = pooling_of(problem)};
  if (problem.max_of != nullptr) params.max_of = view_of<4>(*problem.max_of);
  if (!problem.argmax.empty()) {
    params.argmax_y = view_of<4>(problem.argmax[0]);
    params.argmax_x = view_of<4>(problem.argmax[1]);
  }
  return params;
}

// Tuned kernels give each bin of an axis a lane, index within an image in 32 bits, and count on a
// float resolving a fraction of a pixel.
bool suits_tuned_kernels(const RoiAlign& problem) {
  constexpr int64_t kLargestSize = 1 << 20;
  const auto is_small = [](const Tensor& tensor) {
    return fits_in_32_bits(tensor, kWithinSlices) &&
           std::max({tensor.sizes[1], tensor.sizes[2], tensor.sizes[3]}) <= kLargestSize;
  };
  return !problem.takes_max() && problem.pooled.elements() > 0 &&
         std::max(problem.rows, problem.columns) <= kWarpSize && is_small(problem.pooled) &&
         std::ranges::all_of(problem.maps, is_small);
}

bool overlaps_heavily(const RoiAlign& problem) {
  return problem.maps.size() == 1 && problem.pooled.elements() >= 4 * problem.maps[0].elements();
}

int common_vector_width(std::span<const Tensor> maps, int dimension, int limit) {
  for (const Tensor& map : maps) limit = std::min(limit, map.vector_width(dimension, std::max(limit, 1)));
  return limit;
}

bool suits_teams(const RoiAlign& problem) {
  return suits_tuned_kernels(problem) &&
         fits_in_32_bits(problem.pooled.places() * ceil_div(problem.channels, kTeamChannels));
}

Teams plan_teams(TunedKernel<TeamParams>& kernel, const RoiAlign& problem, int64_t most_blocks) {
  const int64_t groups = ceil_div(problem.channels, kTeamChannels);
  const int down_bits = problem.sampling_ratio == 1 ? 0 : 1;
  const int across_bits = problem.sampling_ratio <= 0 ? 2 : down_bits;
  const int64_t blocks = ceil_div(problem.pooled.places() * groups, kTeamBlockThreads >> (down_bits + across_bits));
  return {kernel.with({problem.precision.values, problem.precision.coordinates},
                      {std::min(blocks, most_blocks), kTeamBlockThreads}),
          {pooling_of(problem), nullptr, down_bits, across_bits, Divisor::of(problem.columns),
           Divisor::of(problem.rows), Divisor::of(groups)}};
}

}  // namespace jitops::ops::roi_align
