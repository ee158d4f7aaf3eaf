// ps_roi_align and ps_roi_pool, in which each bin has channels of its own.
#include "ops/shared/pooling.hpp"
#include "position_sensitive/align.cuh"
#include "position_sensitive/params.cuh"
#include "position_sensitive/pool.cuh"

namespace jitops::ops::position_sensitive {
namespace {

using namespace kernels::pooling;

struct PlanesConfig {
  Constant values, backward, width;
};

constinit Kernel align_forward{"position_sensitive/align.cuh", "pooling::PsRoiAlignForward"};
constinit Kernel align_backward{"position_sensitive/align.cuh", "pooling::PsRoiAlignBackward"};
constinit Kernel pool_forward{"position_sensitive/pool.cuh", "pooling::PsRoiPoolForward"};
constinit Kernel pool_backward{"position_sensitive/pool.cuh", "pooling::PsRoiPoolBackward"};
constinit TunedKernel<WithWidth<PsRoiAlignProblem>, PlanesConfig> align_planes{"position_sensitive/planes.cuh",
                                                                               "pooling::PsRoiAlignPlanes"};
constinit TunedKernel<WithWidth<Problem>, PlanesConfig> pool_planes{"position_sensitive/planes.cuh",
                                                                    "pooling::PsRoiPoolPlanes"};

auto& planes_kernel(const PsRoiAlignProblem& /*params*/) { return align_planes; }
auto& planes_kernel(const Problem& /*params*/) { return pool_planes; }

// One direction of one of the operators. Body is its generic kernel.
template <template <class, class> class Body, Kernel& kGeneric>
struct Direction {
  using Params = typename Body<float, float>::Params;
  using Pooling = pooling::Problem<Params>;
  static constexpr bool kBackward = requires { Body<float, float>::items; };

  static int64_t plane_bytes(const Tensor& map) {
    return map.sizes[2] * map.sizes[3] * info(kBackward ? Dtype::float32 : map.dtype).bytes;
  }

  static bool suits_planes(const Pooling& problem) {
    constexpr int64_t kMostPlaneBytes = 40 << 10;  // with the list, what every GPU gives a block
    return !problem.params.ordered && problem.precision.coordinates == Dtype::float32 && problem.map.elements() > 0 &&
           problem.pooled.elements() > 0 && plane_bytes(problem.map) <= kMostPlaneBytes &&
           fits_in_32_bits(problem.map, {.first_dimension = 2}) &&
           fits_in_32_bits(problem.pooled.sizes[0], {.overshoot = kListedRois});
  }

  // There must be enough rois to repay reading each plane whole. The backward pass writes it whole in any case.
  static bool repays_planes(const Pooling& problem, GpuSize gpu) {
    const Tensor& map = problem.map;
    return map.sizes[0] * map.sizes[1] >= gpu.sms && (kBackward || 32 * problem.pooled.sizes[0] >= map.places());
  }

  static OneLaunch<WithWidth<Params>> plan_planes(const Pooling& problem, GpuSize /*gpu*/) {
    const Tensor& map = problem.map;
    const bool has_quads =
        map.is_dense(Layout::contiguous) && map.is_aligned() && map.sizes[2] * map.sizes[3] % kernels::kQuad == 0;
    const Grid grid{
        .blocks = map.sizes[0] * map.sizes[1], .threads = kOwnPlaneThreads, .shared_bytes = plane_bytes(map)};
    return {planes_kernel(problem.params)
                .with({.values = map.dtype, .backward = kBackward, .width = has_quads ? kernels::kQuad : 1}, grid),
            {problem.params, Divisor::of(map.sizes[3])}};
  }

  static void run(const Call& call) {
    static constexpr Candidate<Pooling> kWays[]{
        {.name = "planes", .serves = suits_planes, .pays = repays_planes, .attempt = planned_by<plan_planes>},
        // NOLINTNEXTLINE(*-redundant-parentheses): it misreads a reference that is a template argument
        {.name = "generic", .attempt = fallback<pooling::run_generic<Body, kGeneric>>},
    };
    Params own{};
    if constexpr (requires { own.sampling_ratio; }) own.sampling_ratio = pooling::sampling_ratio_of(call.arguments);
    // Outputs have few channels, so items cannot afford to take several.
    run_best(call, kBackward ? "position_sensitive backward" : "position_sensitive", kWays,
             Pooling::of(call, /*channel_group=*/1, own));
  }
};

void check_forward(const Arguments& arguments) {
  pooling::check_forward(arguments);
  const int64_t bins = arguments.integer("output_height") * arguments.integer("output_width");
  if (const int64_t channels = arguments.tensor("input").sizes[1]; channels % bins != 0) {
    fail(ErrorKind::value, "input's channels must be a multiple of output_size's ", bins, " bins, got ", channels);
  }
}

// The generic kernels, and the tuned one for Light-Head R-CNN's map.
std::vector<SampleCall> forward_calls() {
  std::vector<SampleCall> calls = pooling::generic_calls(5, /*is_backward=*/false);
  calls.push_back({{sample_tensor(Dtype::float32, {2, 490, 50, 84}), sample_tensor(Dtype::float32, {1024, 5}), 7, 7}});
  return calls;
}

std::vector<SampleCall> backward_calls() {
  std::vector<SampleCall> calls = pooling::generic_calls(5, /*is_backward=*/true);
  calls.push_back(
      {{sample_tensor(Dtype::float32, {1024, 10, 7, 7}), sample_tensor(Dtype::float32, {1024, 5}), 2, 50, 84}});
  return calls;
}

}  // namespace

void define(std::vector<Operator>& operators) {
  operators.push_back({
      .signature = "ps_roi_align(input: T[N, C, H, W], boxes: U[K, 5], output_height: int, output_width: int,"
                   " spatial_scale: float = 1, sampling_ratio: int = -1, channels_last: bool = false)"
                   " -> (output: T[K, C // output_height // output_width, output_height, output_width])",
      .derivative =
          {"input = ps_roi_align_backward(grad_output, boxes, N, H, W, channels_last=input.is_channels_last, ...)"},
      .remedies = {pooling::kBoxesRemedy},
      .check = check_forward,
      .run = Direction<PsRoiAlignForward, align_forward>::run,
      .common_calls = forward_calls,
  });

  operators.push_back({
      .signature = "ps_roi_align_backward(grad_output: T[K, C, PH, PW], boxes: U[K, 5], batch: int, height: int,"
                   " width: int, spatial_scale: float = 1, sampling_ratio: int = -1, channels_last: bool = false)"
                   " -> (grad_input: T[batch, C * PH * PW, height, width])",
      .derivative = {"grad_output = ps_roi_align(grad_grad_input, boxes, PH, PW, "
                     "channels_last=grad_output.is_channels_last, ...)"},
      .check = pooling::check_backward,
      .run = Direction<PsRoiAlignBackward, align_backward>::run,
      .common_calls = backward_calls,
  });

  operators.push_back({
      .signature = "ps_roi_pool(input: T[N, C, H, W], boxes: U[K, 5], output_height: int, output_width: int,"
                   " spatial_scale: float = 1, channels_last: bool = false)"
                   " -> (output: T[K, C // output_height // output_width, output_height, output_width])",
      .derivative =
          {"input = ps_roi_pool_backward(grad_output, boxes, N, H, W, channels_last=input.is_channels_last, ...)"},
      .remedies = {pooling::kBoxesRemedy},
      .check = check_forward,
      .run = Direction<PsRoiPoolForward, pool_forward>::run,
      .common_calls = forward_calls,
  });

  operators.push_back({
      .signature = "ps_roi_pool_backward(grad_output: T[K, C, PH, PW], boxes: U[K, 5], batch: int, height: int,"
                   " width: int, spatial_scale: float = 1, channels_last: bool = false)"
                   " -> (grad_input: T[batch, C * PH * PW, height, width])",
      .derivative = {"grad_output = ps_roi_pool(grad_grad_input, boxes, PH, PW, "
                     "channels_last=grad_output.is_channels_last, ...)"},
      .check = pooling::check_backward,
      .run = Direction<PsRoiPoolBackward, pool_backward>::run,
      .common_calls = backward_calls,
  });
}

}  // namespace jitops::ops::position_sensitive
