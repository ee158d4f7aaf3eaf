// Plans the backward pass that kernels_src/grid_sample/backward_windows.cuh describes.
#include "ops/grid_sample/tiling.hpp"

namespace jitops::ops::grid_sample {
namespace {

struct WindowConfig {
  Constant values, coordinates, taps, reflects, window;
};

constinit TunedKernel<WindowParams, WindowConfig> window_backward{"grid_sample/backward_windows.cuh",
                                                                  "grid_sample::WindowBackward"};

constexpr int kLargestWindow = 4096;

int64_t area_of(const Tensor& images) { return images.sizes[2] * images.sizes[3]; }

// A block visits every point of each plane that its window touches.
int64_t most_visits(const GridSample& problem, int window) {
  return ((window / area_of(problem.map)) + 2) * area_of(problem.sampled);
}

bool has_short_visits(const GridSample& problem) { return most_visits(problem, kLargestWindow) <= kLargestWindow / 2; }

bool suits_windows(const GridSample& problem) {
  const Tensor* gradient = problem.grad_input;
  return gradient != nullptr && gradient->dtype != Dtype::float64 && gradient->is_aligned() &&
         gradient->is_dense(Layout::contiguous) && suits_tiles(problem) &&
         fits_in_32_bits(gradient->sizes[0] * gradient->sizes[1]) &&
         fits_in_32_bits(most_visits(problem, kLargestWindow), {.headroom = 2});
}

// The scatter does badly with small grids too, since its tiles never span images.
bool has_few_points(const GridSample& problem, GpuSize gpu) {
  if (has_small_grids(problem) && problem.map.sizes[1] <= 4 && problem.map.sizes[0] >= int64_t{8} * gpu.sms)
    return true;
  return problem.map.elements() >= int64_t{2} * gpu.sms * kLargestWindow && has_short_visits(problem);
}

struct WindowPlan : OneLaunch<WindowParams> {
  void launch(const Call& call, const GridSample& problem) const {
    kernel(call, params);
    if (problem.grad_grid == nullptr) return;
    GridSample rest = problem;
    rest.grad_input = nullptr;
    launch_scatter(call, rest);
  }
};

WindowPlan plan_windows(const GridSample& problem, GpuSize /*gpu*/) {
  const Tensor& gradient = *problem.grad_input;
  const int window = has_short_visits(problem) ? kLargestWindow : kLargestWindow / 4;
  const WindowConfig config{.values = gradient.dtype,
                            .coordinates = problem.grid.dtype,
                            .taps = taps_of(problem.rules.mode),
                            .reflects = problem.rules.padding == Padding::reflection,
                            .window = window};
  return {{window_backward.with(config, {ceil_div(gradient.elements(), window), kTileThreads}),
           {.gradient = view_of<4>(gradient),
            .grad_output = view_of<4>(problem.sampled),
            .grid = view_of<4>(problem.grid),
            .rules = problem.rules,
            .elements = gradient.elements(),
            .channels = Divisor::of(gradient.sizes[1]),
            .points_per_image = Divisor::of(area_of(problem.sampled)),
            .columns = Divisor::of(problem.sampled.sizes[3])}}};
}

}  // namespace

constexpr Candidate<GridSample> kWindows{
    .name = "windows", .serves = suits_windows, .pays = has_few_points, .attempt = planned_by<plan_windows>};

}  // namespace jitops::ops::grid_sample
