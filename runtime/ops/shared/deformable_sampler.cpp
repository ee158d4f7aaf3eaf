#include "ops/shared/deformable_sampler.hpp"

#include <bit>
#include <numeric>

#include "shared/deformable/generic.cuh"
#include "shared/deformable/launch_shapes.cuh"

namespace jitops {
namespace {

using namespace kernels::deformable;
using kernels::kQuad;

struct TeamConfig {
  Constant kind, values, samples, channels, stride, width, lanes, steps, heads, large_patch;
};
struct SortedConfig {
  Constant kind, values, channels, stride, width, lanes, own, wants_map, wants_points;
};

constinit Kernel generic_gather{"shared/deformable/generic.cuh", "deformable::Gather"};
constinit Kernel generic_scatter{"shared/deformable/generic.cuh", "deformable::Scatter"};
constinit Kernel generic_point_gradient{"shared/deformable/generic.cuh", "deformable::PointGradient"};
template <int kKind>
constinit TunedKernel<Sampling<kKind>, TeamConfig> team_gather{"shared/deformable/team_gather.cuh",
                                                               "deformable::TeamGather"};
template <int kKind>
constinit TunedKernel<Sampling<kKind>, SortedConfig> sorted_backward{"shared/deformable/sorted_backward.cuh",
                                                                     "deformable::SortedBackward"};

// Beyond this many pixels, CornerOffsets has no room for a map's width, nor a PixelPair for an index.
constexpr int64_t kMostPixels = int64_t{1} << (32 - kCorners);

// From this many in an image, blocks are so plentiful that what each costs matters more than how evenly they spread.
constexpr int64_t kManyPlaces = 4096;

template <int kKind>
Sampling<kKind> params_of(const DeformableSampler<kKind>& sampler, const Tensor& map) {
  int run = kLongestRun;
  const Tensor& vectors = sampler.vectors;
  while (vectors.sizes[3] > 1 && std::gcd(vectors.sizes[4], map.sizes[3]) % run != 0) --run;
  return {.map = view_of<4>(map),
          .vectors = view_of<5>(vectors),
          .points = sampler.points,
          .heads = Extent::of(map.sizes[2]),
          .places = Extent::of(vectors.sizes[1]),
          .samples = sampler.samples,
          .run = run,
          .direction = sampler.direction};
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

// The forward pass has only a map.
template <int kKind>
struct Problem {
  const DeformableSampler<kKind>& sampler;
  const Tensor* map;
  const Tensor* sums;
  // Where only one is given, it stands for both.
  const Tensor& read = map != nullptr ? *map : *sums;
  const Tensor& written = sums != nullptr ? *sums : *map;
  Sampling<kKind> params = params_of(sampler, read);
};

template <int kKind>
bool suits_tuned_kernels(const Problem<kKind>& problem) {
  const Sampling<kKind>& params = problem.params;
  const Points<kKind>& points = params.points;
  if (params.direction.data != nullptr) return false;
  if (problem.read.dtype == Dtype::float64 || points.positions.type == kernels::FloatType::float64) return false;
  if constexpr (kKind == attention) {
    if (!are_small(points.levels.shapes, points.levels.starts)) return false;
  } else {
    if (!fits_in_32_bits(points.first_place + params.places.size, kRoundedUp)) return false;
  }
  const int64_t samples = params.images() * params.places.size * params.heads.size * params.samples;
  const bool has_adjacent_channels =
      problem.read.has_vectors(3, 1) && problem.written.has_vectors(3, 1) && problem.sampler.vectors.has_vectors(4, 1);
  return has_adjacent_channels && samples > 0 && fits_in_32_bits(samples, kRoundedUp) && problem.read.elements() > 0 &&
         problem.read.sizes[1] < kMostPixels &&
         are_small(params.map, view_of<4>(problem.written), params.vectors, points.positions, points.scales,
                   points.grad_positions, points.grad_scales);
}

// The most channels, up to `limit`, that move as one in both tensors.
int common_width(const Tensor& map, const Tensor& vectors, int limit) {
  return std::min(map.vector_width(3, limit), vectors.vector_width(4, limit));
}

int lanes_for(int64_t pieces) {
  constexpr int kFewestLanes = 4;
  return std::clamp(static_cast<int>(std::bit_ceil(static_cast<uint32_t>(pieces))), kFewestLanes, kWarpSize);
}

// The stride of pixels if they are adjacent, or else 0: any other may depend on the batch, so must not select a kernel.
int64_t constant_stride(const Tensor& map) {
  return map.strides[1] == map.sizes[2] * map.sizes[3] ? map.strides[1] : 0;
}

template <int kKind>
OneLaunch<Sampling<kKind>> plan_teams(const Problem<kKind>& problem, GpuSize /*gpu*/) {
  const Tensor& map = problem.read;
  const Sampling<kKind>& params = problem.params;
  const int element = info(map.dtype).bytes;
  const int width = common_width(map, problem.sampler.vectors, kVectorBytes / element);
  const int64_t pieces = params.channels() / width;
  const int lanes = lanes_for(pieces);
  // A lane has registers for eight sums. More channels take more blocks.
  const int64_t steps = std::min<int64_t>(ceil_div(pieces, lanes), 8 / width);
  const int64_t slices = ceil_div(pieces, steps * lanes);
  // A head of half a cache line would leave half of the cache's banks idle.
  const int heads = params.channels() * element == kLineBytes / 2 && params.heads.size % 2 == 0 ? 2 : 1;
  // Fewer pixels then miss the cache. A lane with more sums cannot spare the registers.
  const bool large_patch = Points<kKind>::kSummed && params.places.size >= kManyPlaces && steps * width <= kQuad;
  const int threads = gather_threads(large_patch);
  const TeamConfig config{.kind = kKind,
                          .values = map.dtype,
                          .samples = params.samples,
                          .channels = params.channels(),
                          .stride = constant_stride(map),
                          .width = width,
                          .lanes = lanes,
                          .steps = steps,
                          .heads = heads,
                          .large_patch = large_patch};
  const int64_t patches = ceil_div(params.sites_per_head(), threads / lanes / heads);
  return {team_gather<kKind>.with(config, {patches * params.heads.size / heads, threads, slices}), params};
}

template <int kKind>
Portions portions_of(const Problem<kKind>& problem, int own, GpuSize gpu) {
  const Sampling<kKind>& params = problem.params;
  const int64_t size = std::min<int64_t>(problem.sampler.nearby, kWarpSize);
  const int64_t count = ceil_div(params.samples, size);
  // Smaller patches merge fewer requests, but a small problem needs them to occupy the GPU.
  const int64_t fewest_patches = ceil_div(int64_t{2} * gpu.sms, params.images() * params.heads.size * count);
  const int64_t places = std::min(kBackwardSamples / own / size, ceil_div(params.places.size, fewest_patches * own));
  return {static_cast<int>(places), Divisor::of(size), Divisor::of(count),
          Divisor::of(ceil_div(params.places.size, places * own))};
}

template <int kKind>
OneLaunch<Sampling<kKind>> plan_sorted(const Problem<kKind>& problem, GpuSize gpu) {
  const Tensor& vectors = problem.sampler.vectors;
  Sampling<kKind> params = problem.params;
  params.sums = view_of<4>(problem.written);
  const bool has_quads = common_width(problem.read, vectors, kQuad) == kQuad && problem.written.has_vectors(3, kQuad);
  const int width = has_quads ? kQuad : 1;
  const int lanes = lanes_for(params.channels() / width);
  // Two samples for each thread make the sort cheaper, but leave half as many threads for the channels.
  const int own = lanes < kWarpSize && params.places.size >= kManyPlaces ? 2 : 1;
  const SortedConfig config{.kind = kKind,
                            .values = vectors.dtype,
                            .channels = params.channels(),
                            .stride = std::min(constant_stride(problem.read), constant_stride(problem.written)),
                            .width = width,
                            .lanes = lanes,
                            .own = own,
                            .wants_map = problem.sums != nullptr,
                            .wants_points = problem.map != nullptr};
  params.portions = portions_of(problem, own, gpu);
  const int64_t blocks =
      params.images() * params.portions.patches.value * params.portions.count.value * params.heads.size;
  return {sorted_backward<kKind>.with(config, {blocks, kBackwardSamples / own}), params};
}

template <int kKind>
void run_generic_gather(const Call& call, const Problem<kKind>& problem) {
  const Sampling<kKind>& params = problem.params;
  run_generic<Gather>(call, generic_gather, problem.read.dtype, params,
                      params.places.size * ceil_div(params.channels(), params.run));
}

template <int kKind>
void run_generic_backward(const Call& call, const Problem<kKind>& problem) {
  Sampling<kKind> params = problem.params;
  if (problem.map != nullptr) {
    run_generic<PointGradient>(call, generic_point_gradient, problem.map->dtype, params,
                               params.places.size * params.samples);
  }
  if (problem.sums != nullptr) {
    params.map = view_of<4>(*problem.sums);
    params.ordered = call.backend.is_cpu();
    run_generic<Scatter>(call, generic_scatter, problem.sampler.vectors.dtype, params,
                         (params.ordered ? 1 : params.places.size) * ceil_div(params.channels(), params.run));
  }
}

}  // namespace

template <int kKind>
Sampling<kKind> DeformableSampler<kKind>::params(const Tensor& map) const {
  return params_of(*this, map);
}

template <int kKind>
bool DeformableSampler<kKind>::suits_tuned(const Tensor* map, const Tensor* sums) const {
  return suits_tuned_kernels<kKind>({*this, map, sums});
}

template <int kKind>
void DeformableSampler<kKind>::gather(const Tensor& map) const {
  static constexpr Candidate<Problem<kKind>> kCandidates[]{
      {.name = "teams", .serves = suits_tuned_kernels, .attempt = planned_by<plan_teams<kKind>>},
      {.name = "generic", .attempt = fallback<run_generic_gather<kKind>>},
  };
  run_best(call, "deformable sampling", kCandidates, {*this, &map, nullptr});
}

template <int kKind>
void DeformableSampler<kKind>::differentiate(const Tensor* map, const Tensor* sums) const {
  static constexpr Candidate<Problem<kKind>> kCandidates[]{
      {.name = "sorted", .serves = suits_tuned_kernels, .attempt = planned_by<plan_sorted<kKind>>},
      {.name = "generic", .attempt = fallback<run_generic_backward<kKind>>},
  };
  if (map != nullptr || sums != nullptr)
    run_best(call, "deformable sampling backward", kCandidates, {*this, map, sums});
}

template struct DeformableSampler<attention>;
template struct DeformableSampler<convolution>;

}  // namespace jitops
