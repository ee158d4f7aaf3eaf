#include "ops/roi_align_launch.hpp"

#include <cmath>
#include <limits>
#include <vector>

#include "ops/channels_last_copy.hpp"
#include "ops/gradient_sums.hpp"
#include "ops/kernel_arguments.hpp"
#include "ops/roi_checks.hpp"
#include "roi_align/generic.cuh"

namespace jitops {
namespace {

using namespace kernels::roi_align;
using kernels::ceil_div;
using kernels::kWarpSize;

constinit Kernel generic_forward{"roi_align/generic.cuh", "roi_align::Forward"};
constinit Kernel atomic_backward{"roi_align/generic.cuh", "roi_align::AtomicBackward"};
constinit Kernel ordered_backward{"roi_align/generic.cuh", "roi_align::OrderedBackward"};
constinit Kernel planar_forward{"roi_align/forward_planar.cuh", "roi_align::PlanarForward"};
constinit Kernel channels_last_forward{"roi_align/forward_channels_last.cuh", "roi_align::ChannelsLastForward"};
constinit Kernel gather_backward{"roi_align/backward_gather.cuh", "roi_align::GatherBackward"};

// Two loads of a row, or of a bin, are in flight at once; more would cost the registers of resident blocks.
constexpr int kRowsInFlight = 2;
constexpr int kResidentThreads = 1024;
constexpr int64_t kMaxBlocks = std::numeric_limits<int32_t>::max();

struct Launch {
  Variant variant;
  Grid grid;
};

// What every choice below starts from.
struct Shape {
  Precision precision;
  int64_t rois;
  int64_t channels;
  int rows;
  int columns;

  explicit Shape(const RoiAlign& problem)
      : precision(Precision::of(problem.pooled, problem.boxes)),
        rois(problem.pooled.sizes[0]),
        channels(problem.pooled.sizes[1]),
        rows(static_cast<int>(problem.pooled.sizes[2])),
        columns(static_cast<int>(problem.pooled.sizes[3])) {}

  [[nodiscard]] int element_bytes() const { return info(precision.values).bytes; }
  [[nodiscard]] int sum_bytes() const { return info(widened(precision.values)).bytes; }
  [[nodiscard]] int64_t channel_groups() const { return ceil_div(channels, kChannelGroup); }
  [[nodiscard]] int64_t bin_items() const { return rois * channel_groups() * rows * columns; }
};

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

// Tuned kernels give each bin of an axis a lane, index within an image in 32 bits, and count on a
// float resolving a fraction of a pixel.
bool suits_tuned_kernels(const RoiAlign& problem, const Shape& shape) {
  constexpr int64_t kLargestSize = 1 << 20;
  const auto is_small = [](const Tensor& tensor) {
    return tensor.has_small_slices() && std::max({tensor.sizes[1], tensor.sizes[2], tensor.sizes[3]}) <= kLargestSize;
  };
  return !problem.takes_max() && std::max(shape.rows, shape.columns) <= kWarpSize && is_small(problem.pooled) &&
         std::ranges::all_of(problem.maps, is_small);
}

bool overlaps_heavily(const RoiAlign& problem) {
  return problem.maps.size() == 1 && problem.pooled.elements() >= 4 * problem.maps[0].elements();
}

int common_vector_width(std::span<const Tensor> maps, int dimension, int limit) {
  for (const Tensor& map : maps) limit = std::min(limit, map.vector_width(dimension, std::max(limit, 1)));
  return limit;
}

std::optional<Launch> choose_forward(const RoiAlign& problem, const Shape& shape) {
  // A sample has two taps. Adaptive rois that need more than the room leave the fast path one by one.
  const int max_taps = problem.sampling_ratio == 1 || problem.sampling_ratio == 2 ? 4 : 16;
  if (!suits_tuned_kernels(problem, shape) || 2 * problem.sampling_ratio > max_taps) return std::nullopt;
  const auto [values, coordinates] = shape.precision;

  const int channel_vector = kVectorBytes / shape.element_bytes();
  const bool planar_output = problem.pooled.is_dense(Layout::contiguous);
  const bool vector_output = problem.pooled.is_dense(Layout::channels_last) &&
                             problem.pooled.vector_width(1, channel_vector) == channel_vector;
  if (common_vector_width(problem.maps, 1, channel_vector) == channel_vector && (planar_output || vector_output)) {
    // Turning the corner in shared memory wants narrower slabs.
    const int lanes = vector_output ? 16 : 8;
    const int slab = lanes * channel_vector;
    const int threads = 16 * lanes;
    return Launch{channels_last_forward(values, coordinates, shape.rows, shape.columns, max_taps, channel_vector, slab,
                                        threads, !vector_output, kRowsInFlight, kResidentThreads / threads),
                  {shape.rois * ceil_div(shape.channels, slab), threads}};
  }
  const int group = kVectorBytes / shape.sum_bytes();
  if (const int vector = common_vector_width(problem.maps, 3, group); vector > 0) {
    constexpr int kSlab = 32;
    constexpr int kWidestRoi = 192;
    const int threads = shape.rows <= 8 ? 128 : 256;
    // The strip takes what shared memory the resident blocks can have, less the room of large taps.
    const int room = (8 * threads) - (max_taps > 4 && shape.sum_bytes() == 8 ? 256 : 0);
    return Launch{planar_forward(values, coordinates, shape.rows, shape.columns, max_taps, vector, kSlab, threads,
                                 group, std::min(shape.rows * kWidestRoi, room), kResidentThreads / threads),
                  {shape.rois * ceil_div(shape.channels, kSlab), threads}};
  }
  return std::nullopt;
}

std::optional<Launch> choose_gather(const RoiAlign& problem, const Shape& shape, bool deterministic) {
  if (!suits_tuned_kernels(problem, shape)) return std::nullopt;
  const int wide = kVectorBytes / shape.sum_bytes();
  const int vector = shape.channels % wide == 0 && shape.channels > kWarpSize ? wide : 1;
  const bool planar = common_vector_width(problem.maps, 1, vector) < vector;
  // Where many rois cover each pixel, smaller patches give more warps to hide the loads.
  const int patch = overlaps_heavily(problem) ? 2 : 4;
  const int warps_down = 2;
  const int warps_across = shape.sum_bytes() == 8 ? 2 : 4;

  int64_t tiles = 0;
  double elements = static_cast<double>(problem.pooled.elements());
  for (const Tensor& map : problem.maps) {
    tiles += map.sizes[0] * ceil_div(map.sizes[2], patch * warps_down) * ceil_div(map.sizes[3], patch * warps_across);
    elements += static_cast<double>(map.elements());
  }
  const int64_t blocks = tiles * ceil_div(shape.channels, kWarpSize * vector);
  // Lanes are channels, and every block looks at every roi. Atomics win if either is wasteful.
  const bool wasteful =
      shape.channels < kWarpSize / 2 || static_cast<double>(blocks) * static_cast<double>(shape.rois) > 2 * elements;
  // They also win for a few rois on a large map, which is cleared faster than it is gathered.
  const bool is_sparse = static_cast<double>(problem.pooled.elements()) * 256 < elements;
  if ((wasteful || is_sparse) && !deterministic) return std::nullopt;
  const auto [values, coordinates] = shape.precision;
  return Launch{gather_backward(values, coordinates, shape.rows, shape.columns, vector, planar, patch, patch,
                                warps_down, warps_across, kRowsInFlight, 8 / patch),
                {blocks, warps_down * warps_across * kWarpSize}};
}

bool is_usable(const Call& call, const Launch& launch) {
  return launch.grid.blocks <= kMaxBlocks && call.can_use(launch.variant);
}

bool try_tuned_forward(const Call& call, const RoiAlign& problem, const Shape& shape) {
  const std::optional<Launch> tuned = choose_forward(problem, shape);
  if (!tuned || !is_usable(call, *tuned)) return false;
  const Pooling pooling = pooling_of(problem);
  call.backend.launch(tuned->variant, tuned->grid, &pooling);
  return true;
}

// Where rois overlap heavily, the faster reading of a channels-last map repays the copy.
bool try_turning_first(const Call& call, const RoiAlign& problem, const Shape& shape) {
  const Tensor& map = problem.maps[0];
  const bool repays = overlaps_heavily(problem) && map.strides[1] != 1 && shape.channels % kWarpSize == 0;
  if (!repays || !suits_tuned_kernels(problem, shape)) return false;
  const std::optional<Tensor> turned = copy_to_channels_last(call, map);
  if (!turned) return false;
  RoiAlign on_copy = problem;
  on_copy.maps = {&*turned, 1};
  return try_tuned_forward(call, on_copy, shape);
}

// Returns false, having done nothing, unless the gather suits the call.
bool try_gather(const Call& call, const RoiAlign& problem, const Shape& shape) {
  const std::optional<Launch> gather = choose_gather(problem, shape, call.options.deterministic);
  if (!gather || !is_usable(call, *gather)) return false;

  Pooling pooling = pooling_of(problem);
  const Tensor& grad = problem.pooled;
  if (!grad.is_dense(Layout::channels_last) || reinterpret_cast<uintptr_t>(grad.data) % kVectorBytes != 0) {
    const std::optional<Tensor> dense = copy_to_channels_last(call, grad);
    if (!dense) return false;
    pooling.pooled = view_of<4>(*dense);
  }
  call.backend.launch(gather->variant, gather->grid, &pooling);
  return true;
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

template <template <class, class, bool> class Body>
void run_generic(const Call& call, Kernel& kernel, const Shape& shape, const GenericParams& params, int64_t items) {
  // Four samples of four neighbours in each channel of a group, as a guess at any roi.
  const int64_t item_cost = std::max<int64_t>(shape.bin_items() / std::max<int64_t>(items, 1), 1) * 16 * kChannelGroup;
  const bool takes_max = params.max_of.size[1] > 0 || params.argmax_y.size[1] > 0;
  const Variant variant = kernel(shape.precision.values, shape.precision.coordinates, takes_max);
  shape.precision.with_types([&]<class T, class Real>() {
    if (takes_max) return run_loop<Body<T, Real, true>>(call, variant, params, items, item_cost);
    run_loop<Body<T, Real, false>>(call, variant, params, items, item_cost);
  });
}

// Bands repeat some geometry, so the CPU makes only as many as its threads need.
int rows_per_band(const Call& call, const Shape& shape, const Tensor& map) {
  if (!call.backend.is_cpu()) return 2;
  const int64_t bands = ceil_div(int64_t{call.backend.processors()}, map.sizes[0] * shape.channel_groups());
  return static_cast<int>(ceil_div(map.sizes[2], bands));
}

void scatter(const Call& call, const RoiAlign& problem, const Shape& shape) {
  GenericParams params = generic_params(problem);
  std::vector<GradientSums> sums;
  for (const Tensor& map : problem.maps) {
    sums.emplace_back(call, map);
    params.pooling.levels[sums.size() - 1].map = view_of<4>(sums.back().tensor());
  }
  if (call.backend.is_cpu() || call.options.deterministic) {
    for (const Tensor& map : problem.maps) {
      if (map.elements() > 0) {
        params.rows_per_band = rows_per_band(call, shape, map);
        const int64_t items = map.sizes[0] * shape.channel_groups() * ceil_div(map.sizes[2], params.rows_per_band);
        run_generic<OrderedBackward>(call, ordered_backward, shape, params, items);
      }
      ++params.level;
    }
  } else {
    run_generic<AtomicBackward>(call, atomic_backward, shape, params, shape.bin_items());
  }
  for (const GradientSums& level : sums) level.finish(call);
}

}  // namespace

void launch_forward(const Call& call, const RoiAlign& problem) {
  if (call.backend.is_cpu()) check_image_indices(problem.boxes, problem.maps[0].sizes[0]);
  if (problem.pooled.elements() == 0) return;
  const Shape shape(problem);
  if (try_turning_first(call, problem, shape) || try_tuned_forward(call, problem, shape)) return;
  run_generic<Forward>(call, generic_forward, shape, generic_params(problem), shape.bin_items());
}

void launch_backward(const Call& call, const RoiAlign& problem) {
  if (call.backend.is_cpu()) check_image_indices(problem.boxes, problem.maps[0].sizes[0]);
  const Shape shape(problem);
  if (problem.pooled.elements() == 0 || !try_gather(call, problem, shape)) scatter(call, problem, shape);
}

}  // namespace jitops
