#include "ops/deformable_sampler.hpp"

#include <bit>
#include <limits>
#include <numeric>

#include "deformable/generic.cuh"
#include "deformable/launch_shapes.cuh"
#include "ops/kernel_arguments.hpp"

namespace jitops {
namespace {

using namespace kernels::deformable;
using kernels::ceil_div;
using kernels::Divisor;
using kernels::kQuad;
using kernels::kWarpSize;

constinit Kernel generic_gather{"deformable/generic.cuh", "deformable::Gather"};
constinit Kernel generic_scatter{"deformable/generic.cuh", "deformable::Scatter"};
constinit Kernel generic_point_gradient{"deformable/generic.cuh", "deformable::PointGradient"};
constinit Kernel team_gather{"deformable/teams.cuh", "deformable::TeamGather"};
constinit Kernel team_point_gradient{"deformable/teams.cuh", "deformable::TeamPointGradient"};
constinit Kernel sorted_scatter{"deformable/sorted_scatter.cuh", "deformable::SortedScatter"};

// Half the range, which leaves room to round counts up to whole blocks.
constexpr int64_t kLargestIndex = std::numeric_limits<int32_t>::max() / 2;

// Beyond this many pixels, a Footprint has no room for a map's width.
constexpr int64_t kMostPixels = int64_t{1} << (32 - kCorners);

// A team keeps this many vectors in each thread's registers, at most.
constexpr int64_t kMostSteps = 16;

template <int kKind>
Sampling<kKind> params_of(const DeformableSampler<kKind>& sampler, const Tensor& map) {
  int run = kLongestRun;
  const Tensor& vectors = sampler.vectors;
  while (vectors.sizes[3] > 1 && std::gcd(vectors.sizes[4], map.sizes[3]) % run != 0) --run;
  return {view_of<4>(map),
          view_of<5>(vectors),
          sampler.points,
          Extent::of(map.sizes[2]),
          Extent::of(vectors.sizes[1]),
          sampler.samples,
          run};
}

template <template <int, class> class Body, int kKind>
void run_generic(const Call& call, Kernel& kernel, Dtype dtype, const Sampling<kKind>& params, int64_t items_per_head) {
  if (items_per_head == 0) return;
  const int64_t cost = params.places.size * params.samples * (params.channels() + 8) * kCorners / items_per_head;
  with_float_type(dtype, [&]<class T>() {
    run_loop<Body<kKind, T>>(call, kernel(kKind, dtype), params, params.images() * params.heads.size * items_per_head,
                             cost);
  });
}

// Whether all offsets lie between 0 and kLargestIndex.
template <int kRank>
bool is_small(const kernels::View<kRank>& view) {
  double span = 0;
  for (int dimension = 0; dimension < kRank; ++dimension) {
    if (view.stride[dimension] < 0 || view.size[dimension] >= kLargestIndex) return false;
    span += static_cast<double>(view.size[dimension] - 1) * static_cast<double>(view.stride[dimension]);
  }
  return span < kLargestIndex;
}

template <int kKind>
bool suits_tuned(const DeformableSampler<kKind>& sampler, const Sampling<kKind>& params, const Tensor& map) {
  const Points<kKind>& points = params.points;
  if (sampler.call.backend.is_cpu() || map.dtype == Dtype::float64 ||
      points.positions.type == kernels::FloatType::float64)
    return false;
  if constexpr (kKind == attention) {
    if (!is_small(points.levels.shapes) || !is_small(points.levels.starts)) return false;
  } else {
    if (points.first_place + params.places.size >= kLargestIndex) return false;
  }
  const int64_t samples = params.images() * params.places.size * params.heads.size * params.samples;
  return samples > 0 && samples < kLargestIndex && map.elements() > 0 && is_small(params.map) &&
         is_small(params.vectors) && is_small(points.positions) && is_small(points.scales) &&
         is_small(points.grad_positions) && is_small(points.grad_scales);
}

// The most channels, up to `limit`, that move as one in both tensors; 0 if channels are not adjacent.
int common_width(const Tensor& map, const Tensor& vectors, int limit) {
  return std::min(map.vector_width(3, limit), vectors.vector_width(4, limit));
}

int lanes_for(int64_t pieces, int fewest, int most) {
  return std::clamp(static_cast<int>(std::bit_ceil(static_cast<uint32_t>(pieces))), fewest, most);
}

template <int kKind>
bool try_teams(const DeformableSampler<kKind>& sampler, Kernel& kernel, int threads, const Sampling<kKind>& params,
               const Tensor& map) {
  if (!suits_tuned(sampler, params, map) || map.sizes[1] >= kMostPixels) return false;
  const int element = info(map.dtype).bytes;
  const int width = common_width(map, sampler.vectors, kVectorBytes / element);
  if (width == 0) return false;
  const int64_t pieces = params.channels() / width;
  const int lanes = lanes_for(pieces, kCorners, kWarpSize);
  // A head of half a cache line would leave half of the cache's banks idle.
  const int heads = params.channels() * element == kLineBytes / 2 && params.heads.size % 2 == 0 ? 2 : 1;
  const Variant variant = kernel(kKind, map.dtype, static_cast<int>(params.samples),
                                 static_cast<int>(params.channels()), width, lanes, heads);
  if (pieces > kMostSteps * lanes || !sampler.call.can_use(variant)) return false;
  const int64_t patches = ceil_div(params.sites_per_head(), threads / lanes / heads);
  sampler.call.backend.launch(variant, {patches * params.heads.size / heads, threads}, &params);
  return true;
}

template <int kKind>
bool try_sorted(const DeformableSampler<kKind>& sampler, Sampling<kKind> params, const Tensor& sums) {
  if (!suits_tuned(sampler, params, sums) || common_width(sums, sampler.vectors, kQuad) != kQuad) return false;
  // Wider teams would have longer stretches to walk, for no fewer requests.
  const Variant variant = sorted_scatter(kKind, sampler.vectors.dtype, lanes_for(params.channels() / kQuad, 1, 16));
  if (!sampler.call.can_use(variant)) return false;
  const auto size = static_cast<uint32_t>(std::min<int64_t>(sampler.nearby, kWarpSize));
  params.portions = {Divisor::of(size), Divisor::of(ceil_div(params.samples, size)), kScatterThreads / size};
  const int64_t blocks =
      ceil_div(params.sites_per_head(), params.portions.sites) * params.heads.size * params.portions.count.value;
  sampler.call.backend.launch(variant, {blocks, kScatterThreads}, &params);
  return true;
}

}  // namespace

template <int kKind>
void DeformableSampler<kKind>::gather(const Tensor& map) const {
  const Sampling<kKind> params = params_of(*this, map);
  if (try_teams(*this, team_gather, kGatherThreads, params, map)) return;
  run_generic<Gather>(call, generic_gather, map.dtype, params,
                      params.places.size * ceil_div(params.channels(), params.run));
}

template <int kKind>
void DeformableSampler<kKind>::scatter(const Tensor& sums) const {
  Sampling<kKind> params = params_of(*this, sums);
  params.ordered = call.backend.is_cpu();
  if (!params.ordered && try_sorted(*this, params, sums)) return;
  run_generic<Scatter>(call, generic_scatter, vectors.dtype, params,
                       (params.ordered ? 1 : params.places.size) * ceil_div(params.channels(), params.run));
}

template <int kKind>
void DeformableSampler<kKind>::differentiate_points(const Tensor& map) const {
  const Sampling<kKind> params = params_of(*this, map);
  if (try_teams(*this, team_point_gradient, kPointGradientThreads, params, map)) return;
  run_generic<PointGradient>(call, generic_point_gradient, map.dtype, params, params.places.size * samples);
}

template struct DeformableSampler<attention>;
template struct DeformableSampler<convolution>;

}  // namespace jitops
