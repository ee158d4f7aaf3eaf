// Chooses attention's kernels, and plans those for decoders, which have far fewer queries than pixels.
#include <bit>

#include "ms_deform_attn/params.cuh"
#include "ops/ms_deform_attn/problem.hpp"
#include "ops/shared/gradient_sums.hpp"

namespace jitops::ops::ms_deform_attn {
namespace {

using namespace kernels::deformable;
using kernels::kQuad;

struct SiteForwardConfig {
  Constant values, samples, width, lanes;
};
struct SiteBackwardConfig {
  Constant values, samples, lanes;
};
struct GatherConfig {
  Constant values, lanes, wants_points;
};

constinit TunedKernel<Sampling<attention>, SiteForwardConfig> site_forward{"ms_deform_attn/warp_per_site.cuh",
                                                                           "deformable::SiteForward"};
constinit TunedKernel<Sampling<attention>, SiteBackwardConfig> site_backward{"ms_deform_attn/warp_per_site.cuh",
                                                                             "deformable::SiteBackward"};
constinit TunedKernel<GatherParams, GatherConfig> gather_pixels{"ms_deform_attn/gather_backward.cuh",
                                                                "deformable::GatherPixels"};
constinit TunedKernel<GatherParams> point_gradients{"ms_deform_attn/gather_backward.cuh", "deformable::PointGradients"};
constinit TunedKernel<GatherParams> locate_samples{"ms_deform_attn/gather_backward.cuh", "deformable::LocateSamples"};

int widest(const Attention& problem) { return kVectorBytes / info(problem.value.dtype).bytes; }

// Whether a head divides evenly among a team of lanes that take `width` channels each.
bool has_teams(const Attention& problem, int width) {
  const int64_t lanes = problem.channels() / width;
  return problem.value.has_vectors(3, width) && problem.sampler.vectors.has_vectors(4, width) &&
         std::has_single_bit(static_cast<uint64_t>(lanes)) && lanes <= kWarpSize;
}

// A lane holds every corner of its team's samples in registers.
bool fits_a_warp(const Attention& problem, int width) {
  constexpr int kMostTurns = 8;
  const int64_t samples = problem.sampler.samples;
  return has_teams(problem, width) && samples <= kWarpSize &&
         samples * (problem.channels() / width) <= int64_t{kMostTurns} * kWarpSize;
}

Grid warp_for_each_site(const Attention& problem) {
  return {ceil_div(problem.sites(), kSiteThreads / kWarpSize), kSiteThreads};
}

bool has_few_sites(const Attention& problem, GpuSize gpu) { return problem.sites() <= int64_t{64} * gpu.sms; }

bool suits_site_forward(const Attention& problem) {
  return problem.sampler.suits_tuned(&problem.value, nullptr) && fits_a_warp(problem, widest(problem));
}

OneLaunch<Sampling<attention>> plan_site_forward(const Attention& problem, GpuSize /*gpu*/) {
  const SiteForwardConfig config{.values = problem.value.dtype,
                                 .samples = problem.sampler.samples,
                                 .width = widest(problem),
                                 .lanes = problem.channels() / widest(problem)};
  return {site_forward.with(config, warp_for_each_site(problem)), problem.sampler.params(problem.value)};
}

bool suits_site_backward(const Attention& problem) {
  if (problem.grad_value == nullptr || !problem.wants_points) return false;
  const Tensor sums = GradientSums::describe(*problem.grad_value);
  return problem.sampler.suits_tuned(&problem.value, &sums) && fits_a_warp(problem, kQuad) &&
         problem.channels() >= int64_t{kCorners} * kQuad && sums.has_vectors(3, kQuad) &&
         sums.strides[1] == problem.value.strides[1];
}

struct SiteBackwardPlan : Launch<Sampling<attention>> {
  void launch(const Call& call, const Attention& problem) const {
    const GradientSums sums(call, *problem.grad_value);
    Sampling<attention> params = problem.sampler.params(problem.value);
    params.sums = view_of<4>(sums.tensor());
    (*this)(call, params);
    sums.finish(call);
  }
};

SiteBackwardPlan plan_site_backward(const Attention& problem, GpuSize /*gpu*/) {
  return {site_backward.with(
      {.values = problem.value.dtype, .samples = problem.sampler.samples, .lanes = problem.channels() / kQuad},
      warp_for_each_site(problem))};
}

constexpr int kMostSlots = 4096;

int64_t samples_of(const Attention& problem) { return problem.sites() * problem.sampler.samples; }

int64_t links_of(const Attention& problem) {
  return problem.sampler.vectors.sizes[1] * problem.sampler.samples * kCorners;
}

int64_t list_bytes(const Attention& problem, int64_t slots) {
  return (slots * int64_t{sizeof(uint32_t)}) + (links_of(problem) * int64_t{sizeof(uint16_t)});
}

bool suits_gather(const Attention& problem) {
  const Tensor* gradient = problem.grad_value;
  return gradient != nullptr && widest(problem) == kGatherWidth &&
         problem.sampler.suits_tuned(&problem.value, gradient) && has_teams(problem, kGatherWidth) &&
         gradient->has_vectors(3, kGatherWidth) && problem.channels() >= int64_t{2} * kGatherWidth &&
         fits_in_32_bits(samples_of(problem) * kCorners) && links_of(problem) <= kNoLink &&
         list_bytes(problem, kMostSlots + kRunPixels) <= problem.sampler.call.backend.gpu_size().shared_bytes;
}

// The sums that it spares must be large.
bool repays_gather(const Attention& problem, GpuSize gpu) {
  return problem.value.elements() * int64_t{sizeof(float)} > gpu.cache_bytes / 2 &&
         2 * list_bytes(problem, 0) <= gpu.shared_bytes;
}

struct GatherPlan {
  Launch<GatherParams> locating, gathering;
  std::optional<Launch<GatherParams>> finishing;
  int part_bits;
  int slots;

  [[nodiscard]] bool is_offered(const Call& call) const { return are_offered(call, gathering, locating, finishing); }

  void launch(const Call& call, const Attention& problem) const {
    using Shares = kernels::Vector<float, kCorners>;
    const auto [corners, shares] =
        call.workspaces(samples_of(problem) * sizeof(CornerOffsets), samples_of(problem) * sizeof(Shares));
    GatherParams params{problem.sampler.params(problem.value),
                        static_cast<CornerOffsets*>(corners),
                        static_cast<Shares*>(shares),
                        Divisor::of(problem.sampler.samples),
                        part_bits,
                        slots};
    params.sums = view_of<4>(*problem.grad_value);
    locating(call, params);
    gathering(call, params);
    if (finishing) (*finishing)(call, params);
  }
};

// Every block goes through all the samples of its image and head, so there are only as many as the GPU needs.
GatherPlan plan_gather(const Attention& problem, GpuSize gpu) {
  const Tensor& value = problem.value;
  const int64_t maps = value.sizes[0] * value.sizes[2];
  const int64_t least_parts = std::max(ceil_div(value.sizes[1], kMostSlots), ceil_div(int64_t{gpu.sms}, maps));
  const int part_bits = std::bit_width(static_cast<uint64_t>(least_parts - 1));
  const auto slots = static_cast<int>(ceil_div(value.sizes[1], int64_t{kRunPixels} << part_bits) * kRunPixels);
  const int64_t lanes = problem.channels() / kGatherWidth;
  const GatherConfig config{.values = value.dtype, .lanes = lanes, .wants_points = problem.wants_points};
  const Grid by_part{
      .blocks = maps << part_bits, .threads = kGatherThreads, .shared_bytes = list_bytes(problem, slots)};
  const Grid by_sample{ceil_div(samples_of(problem), kPointThreads), kPointThreads};
  return {locate_samples.with({}, by_sample), gather_pixels.with(config, by_part),
          problem.wants_points ? std::optional(point_gradients.with({}, by_sample)) : std::nullopt, part_bits, slots};
}

void run_shared_forward(const Call& /*call*/, const Attention& problem) { problem.sampler.gather(problem.value); }

void run_shared_backward(const Call& call, const Attention& problem) {
  if (problem.grad_value == nullptr) return problem.sampler.differentiate(problem.value_if_read(), nullptr);
  const GradientSums sums(call, *problem.grad_value);
  problem.sampler.differentiate(problem.value_if_read(), &sums.tensor());
  sums.finish(call);
}

constexpr Candidate<Attention> kForward[]{
    {.name = "warps", .serves = suits_site_forward, .pays = has_few_sites, .attempt = planned_by<plan_site_forward>},
    {.name = "shared", .attempt = fallback<run_shared_forward>},
};

constexpr Candidate<Attention> kBackward[]{
    {.name = "gather", .serves = suits_gather, .pays = repays_gather, .attempt = planned_by<plan_gather>},
    {.name = "warps", .serves = suits_site_backward, .pays = has_few_sites, .attempt = planned_by<plan_site_backward>},
    {.name = "shared", .attempt = fallback<run_shared_backward>},
};

}  // namespace

void launch_forward(const Call& call, const Attention& problem) { run_best(call, "ms_deform_attn", kForward, problem); }

void launch_backward(const Call& call, const Attention& problem) {
  run_best(call, "ms_deform_attn backward", kBackward, problem);
}

}  // namespace jitops::ops::ms_deform_attn
