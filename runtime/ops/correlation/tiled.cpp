// Plans correlation's tiled kernels, which kernels_src/correlation/params.cuh describes.
#include "correlation/params.cuh"
#include "correlation/windows.cuh"
#include "ops/correlation/problem.hpp"

namespace jitops::ops::correlation {
namespace {

struct TiledConfig {
  Constant values, products, displacements, phases, chunk, resident;
};

constinit TunedKernel<TiledForwardParams, TiledConfig> forward{"correlation/forward_tiled.cuh",
                                                               "correlation::TiledForward"};
constinit TunedKernel<TiledBackwardParams, TiledConfig> backward{"correlation/backward_tiled.cuh",
                                                                 "correlation::TiledBackward"};

using WindowLoop = kernels::LoopParams<WindowParams>;
constinit TunedKernel<WindowLoop> sum_windows{"correlation/windows.cuh", "correlation::SumWindows"};
constinit TunedKernel<WindowLoop> sum_windows_backward{"correlation/windows.cuh", "correlation::SumWindowsBackward"};

constexpr int kBackwardChunk = 8;

bool is_pointwise(const Geometry& geometry) { return geometry.rows.is_pointwise() && geometry.columns.is_pointwise(); }

// Every pixel's products with its partners, or their gradient: the output itself, or a workspace that has no data yet.
Tensor products_of(const Problem& problem) {
  Tensor products = problem.output;
  if (is_pointwise(problem.geometry)) return products;
  products.data = nullptr;
  products.dtype = Dtype::float32;
  products.sizes[3] = problem.geometry.rows.pixels;
  products.sizes[4] = problem.geometry.columns.pixels;
  products.lay_out(Layout::contiguous);
  return products;
}

bool suits_tiles(const Problem& problem) {
  // Positions beyond the map are worked out too, as far as a tile's partners reach.
  constexpr int64_t kLongestSide = 1 << 30;
  const auto is_small = [](const Tensor* map) { return map == nullptr || fits_in_32_bits(*map, kWithinSlices); };
  const auto& [rows, columns] = problem.geometry;
  return problem.output.dtype != Dtype::float64 && problem.input1.elements() > 0 &&
         columns.displacements() <= kMostDisplacements && std::max(rows.pixels, columns.pixels) < kLongestSide &&
         is_small(&problem.input1) && is_small(&problem.input2) && std::ranges::all_of(problem.gradients, is_small) &&
         (is_pointwise(problem.geometry) ||
          (fits_in_32_bits(products_of(problem).elements()) && fits_in_32_bits(problem.output.elements())));
}

// Where windows skip most pixels, the products of every pixel would be wasted, and outgrow the output.
bool uses_most_pixels(const Problem& problem, GpuSize /*gpu*/) {
  return std::max(problem.geometry.rows.stride, problem.geometry.columns.stride) <= 2;
}

int phases_of(const Axis& columns) { return columns.step % 2 == 0 ? 2 : 1; }

TiledAxis tiled_axis(const Axis& axis, int phases, int length) {
  const int64_t lattices = ceil_div(std::min<int64_t>(axis.step, axis.pixels), phases);
  return {static_cast<int>(axis.pixels), axis.radius, axis.step, Divisor::of(lattices),
          Divisor::of(ceil_div(axis.pixels, axis.step * (length / phases)))};
}

Tiling tiling_of(const Geometry& geometry, int64_t parts) {
  return {tiled_axis(geometry.rows, 1, kTileRows),
          tiled_axis(geometry.columns, phases_of(geometry.columns), kTileColumns), Divisor::of(parts)};
}

template <class Params>
Launch<Params> plan_tiles(TunedKernel<Params, TiledConfig>& kernel, const Problem& problem, const Tiling& tiling,
                          int chunk) {
  const int displacements = problem.geometry.columns.displacements();
  const auto tiles = [](const TiledAxis& axis) { return int64_t{axis.lattices.value} * axis.tiles.value; };
  // A thread's registers grow with the displacements.
  const TiledConfig config{.values = problem.output.dtype,
                           .products = products_of(problem).dtype,
                           .displacements = displacements,
                           .phases = phases_of(problem.geometry.columns),
                           .chunk = chunk,
                           .resident = displacements <= 9 ? 4 : (displacements <= 21 ? 3 : 2)};
  const int64_t blocks = problem.output.sizes[0] * tiles(tiling.rows) * tiles(tiling.columns) * tiling.parts.value;
  return kernel.with(config, {blocks, kTileThreads});
}

// The pass between the products and the output, for windows of more than one pixel.
struct Windows : Launch<WindowLoop> {
  Tensor written;

  static std::optional<Windows> plan(TunedKernel<WindowLoop>& kernel, const Problem& problem, const Tensor& written) {
    if (is_pointwise(problem.geometry)) return std::nullopt;
    const Grid grid{ceil_div(written.elements(), kernels::kLoopThreads), kernels::kLoopThreads};
    return Windows{kernel.with({problem.output.dtype}, grid), written};
  }

  void launch(const Call& call, const Problem& problem, const Tensor& products) const {
    WindowParams params{problem.geometry, view_of<5>(products), view_of<5>(problem.output)};
    for (int dimension = 0; dimension < 4; ++dimension)
      params.sizes[dimension] = Divisor::of(written.sizes[dimension + 1]);
    (*this)(call, {params, written.elements()});
  }
};

template <class Params>
struct Plan {
  Tiling tiling;
  Launch<Params> tiles;
  std::optional<Windows> windows;

  [[nodiscard]] bool is_offered(const Call& call) const { return are_offered(call, tiles, windows); }

  [[nodiscard]] Tensor make_products(const Call& call, const Problem& problem) const {
    Tensor products = products_of(problem);
    if (windows) products.data = call.workspaces(products.bytes())[0];
    return products;
  }
};

struct ForwardPlan : Plan<TiledForwardParams> {
  void launch(const Call& call, const Problem& problem) const {
    const Tensor products = make_products(call, problem);
    tiles(call, {tiling, view_of<4>(problem.input1), view_of<4>(problem.input2), view_of<5>(products)});
    if (windows) windows->launch(call, problem, products);
  }
};

ForwardPlan plan_forward(const Problem& problem, GpuSize /*gpu*/) {
  const int partner_rows = (2 * problem.geometry.rows.radius) + kTileRows;
  const Tiling tiling = tiling_of(problem.geometry, ceil_div(partner_rows, kTileWarps));
  const int chunk = problem.geometry.columns.displacements() <= 9 ? 8 : 4;
  return {{tiling, plan_tiles(forward, problem, tiling, chunk), Windows::plan(sum_windows, problem, problem.output)}};
}

// The same numbers as input2's pixels see them: what is at (d, p) was at (-d, p + d). Only those with p + d inside the
// map may be read.
kernels::View<5> from_the_partners_side(const Tensor& products, const Geometry& geometry) {
  kernels::View<5> view = view_of<5>(products);
  int64_t start = 0;
  for (const auto& [dimension, axis] : {std::pair{1, geometry.rows}, {2, geometry.columns}}) {
    const int64_t step = axis.step * view.stride[dimension + 2];
    start += axis.radius * ((2 * view.stride[dimension]) - step);
    view.stride[dimension] = step - view.stride[dimension];
  }
  view.data = static_cast<char*>(view.data) + (start * info(products.dtype).bytes);
  return view;
}

int64_t slabs_of(const Problem& problem) { return ceil_div(problem.input1.sizes[1], kTileWarps * kBackwardChunk); }

struct BackwardPlan : Plan<TiledBackwardParams> {
  void launch(const Call& call, const Problem& problem) const {
    const Tensor products = make_products(call, problem);
    if (windows) windows->launch(call, problem, products);
    TiledBackwardParams params{tiling, Divisor::of(slabs_of(problem))};
    GradientTask* task = params.tasks;
    const auto [first, second] = problem.gradients;
    if (first != nullptr) *task++ = {view_of<5>(products), view_of<4>(problem.input2), view_of<4>(*first)};
    if (second != nullptr) {
      *task = {from_the_partners_side(products, problem.geometry), view_of<4>(problem.input1), view_of<4>(*second)};
    }
    tiles(call, params);
  }
};

BackwardPlan plan_backward(const Problem& problem, GpuSize /*gpu*/) {
  const int64_t tasks = 2 - std::ranges::count(problem.gradients, nullptr);
  const Tiling tiling = tiling_of(problem.geometry, tasks * slabs_of(problem));
  return {{tiling, plan_tiles(backward, problem, tiling, kBackwardChunk),
           Windows::plan(sum_windows_backward, problem, products_of(problem))}};
}

}  // namespace

constinit const Candidate<Problem> tiled_forward{
    .name = "tiled", .serves = suits_tiles, .pays = uses_most_pixels, .attempt = planned_by<plan_forward>};
constinit const Candidate<Problem> tiled_backward{
    .name = "tiled", .serves = suits_tiles, .pays = uses_most_pixels, .attempt = planned_by<plan_backward>};

}  // namespace jitops::ops::correlation
