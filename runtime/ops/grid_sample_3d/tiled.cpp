// Plans the tuned kernels of grid_sample on volumes. kernels_src/grid_sample_3d/params.cuh describes their tiles.
#include <bit>
#include <numeric>

#include "grid_sample_3d/params.cuh"
#include "ops/grid_sample_3d/problem.hpp"
#include "ops/shared/channels_last_copy.hpp"

namespace jitops::ops::grid_sample_3d {
namespace {

using kernels::kQuad;

struct ForwardConfig {
  Constant values, coordinates, taps, reflects, points, chunk, one_chunk, reads;
};
struct BackwardConfig {
  Constant values, coordinates, taps, reflects, points, paired, chunk, one_chunk, reads, wants_input, wants_grid,
      after_gather;
};
struct ListConfig {
  Constant coordinates, reflects;
};
struct GatherConfig {
  Constant values, wants_grid;
};

constinit TunedKernel<TiledParams, ForwardConfig> forward{"grid_sample_3d/forward_tiled.cuh",
                                                          "grid_sample_3d::TiledForward"};
constinit TunedKernel<TiledParams, BackwardConfig> backward{"grid_sample_3d/backward_tiled.cuh",
                                                            "grid_sample_3d::TiledBackward"};
constinit TunedKernel<TiledParams, ListConfig> list_points{"grid_sample_3d/backward_gather.cuh",
                                                           "grid_sample_3d::ListPoints"};
constinit TunedKernel<TiledParams, GatherConfig> gather{"grid_sample_3d/backward_gather.cuh", "grid_sample_3d::Gather"};

// How a kernel divides its work between threads.
struct Division {
  int64_t slab_channels;
  int points = 1;       // per thread
  bool paired = false;  // whether two lanes share each point
  int chunk = 1;        // the channels in flight, which divide the slab's

  // A warp takes a row where rows are long enough, and the block a few of them in a few slices.
  [[nodiscard]] Tiling tile(const Tensor& volumes) const {
    Tiling tiling{.slabs = Divisor::of(ceil_div(volumes.sizes[1], slab_channels)),
                  .slab_channels = static_cast<int>(slab_channels)};
    const auto side = [&](int axis) { return static_cast<uint32_t>(volumes.sizes[4 - axis]); };
    int bits_left = std::countr_zero(unsigned{kTileThreads}) - (paired ? 1 : 0);
    for (const auto& [axis, most] : {std::pair{0, paired ? 4 : 5}, {1, 2}, {2, 8}, {1, 8}, {0, 8}}) {
      int& bits = tiling.bits[axis];
      for (; bits_left > 0 && bits < most && 1U << bits < side(axis); --bits_left) ++bits;
    }
    tiling.bits[0] += bits_left;
    // A thread's own points lie along the slowest axis that has room for them.
    int along = kAxes - 1;
    while (along > 0 && side(along) <= 1U << tiling.bits[along]) --along;
    tiling.spacing[along] = 1 << tiling.bits[along];
    for (int axis = 0; axis < kAxes; ++axis) {
      tiling.extent[axis] = (axis == along ? points : 1) << tiling.bits[axis];
      tiling.tiles[axis] = Divisor::of(ceil_div(side(axis), tiling.extent[axis]));
    }
    return tiling;
  }
};

// A launch over the tiles of some volumes.
struct Pass : Launch<TiledParams> {
  Tiling tiling;

  template <class Config>
  static Pass of(TunedKernel<TiledParams, Config>& kernel, const Config& config, const Division& division,
                 const Tensor& volumes) {
    const Tiling tiling = division.tile(volumes);
    int64_t blocks = volumes.sizes[0] * tiling.slabs.value;
    for (const Divisor& tiles : tiling.tiles.along) blocks *= tiles.value;
    return {kernel.with(config, {blocks, kTileThreads}), tiling};
  }

  void run(const Call& call, TiledParams params) const {
    params.tiling = tiling;
    (*this)(call, params);
  }
};

TiledParams params_of(const Problem& problem) {
  return {.volume = view_of<5>(problem.volume),
          .sampled = view_of<5>(problem.sampled),
          .grid = view_of<5>(problem.grid),
          .grad_grid = problem.grad_grid != nullptr ? view_of<5>(*problem.grad_grid) : kernels::View<5>{},
          .rules = problem.rules};
}

struct OnePass : Pass {
  void launch(const Call& call, const Problem& problem) const {
    TiledParams params = params_of(problem);
    if (problem.grad_input == nullptr) return run(call, params);
    const GradientSums sums(call, *problem.grad_input);
    params.sums = view_of<5>(sums.tensor());
    run(call, params);
    sums.finish(call);
  }
};

bool suits_tiles(const Problem& problem) {
  const auto suits = [](const Tensor* tensor) {
    // The offsets of taps just outside a volume are worked out too.
    constexpr Indexing kTaps{.first_dimension = 1, .overshoot = 2, .headroom = 2};
    return tensor == nullptr || (tensor->elements() > 0 && fits_in_32_bits(*tensor, kTaps));
  };
  return problem.direction == nullptr && problem.sampled.dtype != Dtype::float64 && suits(&problem.volume) &&
         suits(&problem.grid) && suits(&problem.sampled) && suits(problem.grad_input) && suits(problem.grad_grid) &&
         (problem.grad_grid == nullptr || problem.grad_grid->is_dense(Layout::contiguous));
}

bool is_trilinear(const Problem& problem) { return problem.rules.mode == Mode::bilinear; }
bool reflects(const Problem& problem) { return problem.rules.padding == Padding::reflection; }
int chunk_of(const Problem& problem, int most) { return static_cast<int>(std::gcd(problem.channels(), most)); }
Reads planar_reads(const Problem& problem) { return problem.volume.strides[4] == 1 ? read_rows : read_singly; }

OnePass plan_forward(const Problem& problem, GpuSize /*gpu*/) {
  const bool reads_channels = problem.volume.has_vectors(1, kQuad);
  const int chunk = chunk_of(problem, kQuad);
  const Division division{.slab_channels = 32, .points = chunk == kQuad ? 1 : 2, .chunk = chunk};
  const ForwardConfig config{.values = problem.sampled.dtype,
                             .coordinates = problem.grid.dtype,
                             .taps = taps_of(problem.rules.mode),
                             .reflects = reflects(problem),
                             .points = division.points,
                             .chunk = chunk,
                             .one_chunk = chunk == problem.channels(),
                             .reads = reads_channels ? read_channels : planar_reads(problem)};
  return {Pass::of(forward, config, division, problem.sampled)};
}

Pass plan_backward(const Problem& problem, bool after_gather) {
  const bool wants_input = problem.grad_input != nullptr;
  // Pairs merge their neighbours' atomics.
  const bool paired = wants_input && !after_gather && is_trilinear(problem);
  const Division division{.slab_channels = problem.channels(),
                          .points = paired ? 2 : 1,
                          .paired = paired,
                          .chunk = paired ? 1 : chunk_of(problem, after_gather ? kQuad : 2)};
  const BackwardConfig config{.values = problem.sampled.dtype,
                              .coordinates = problem.grid.dtype,
                              .taps = taps_of(problem.rules.mode),
                              .reflects = reflects(problem),
                              .points = division.points,
                              .paired = paired,
                              .chunk = division.chunk,
                              .one_chunk = division.chunk == problem.channels(),
                              .reads = planar_reads(problem),
                              .wants_input = wants_input,
                              .wants_grid = problem.grad_grid != nullptr,
                              .after_gather = after_gather};
  return Pass::of(backward, config, division, problem.sampled);
}

OnePass plan_scatter(const Problem& problem, GpuSize /*gpu*/) { return {plan_backward(problem, false)}; }

int64_t points_of(const Problem& problem) { return problem.sampled.sizes[0] * voxels_per_image(problem.sampled); }

int64_t cells_of(const Tensor& volumes) {
  return volumes.sizes[0] * (volumes.sizes[2] + 1) * (volumes.sizes[3] + 1) * (volumes.sizes[4] + 1);
}

// With each contiguous volume's slices stacked into one image.
Tensor stacked(Tensor volumes) {
  volumes.rank = 4;
  volumes.sizes = {volumes.sizes[0], volumes.sizes[1], volumes.sizes[2] * volumes.sizes[3], volumes.sizes[4]};
  volumes.lay_out(Layout::contiguous);
  return volumes;
}

bool suits_gather(const Problem& problem) {
  return problem.grad_input != nullptr && is_trilinear(problem) && problem.channels() % kQuad == 0 &&
         suits_tiles(problem) && problem.sampled.is_dense(Layout::contiguous) &&
         ChannelsLastCopy::serves(stacked(problem.sampled)) && fits_in_32_bits(points_of(problem) * kCorners) &&
         fits_in_32_bits(cells_of(problem.volume) * kCellSlots);
}

// The lists cost as much as the atomics of several channels. Crowded points would spill, and sparse ones would not
// repay a visit to every voxel.
bool repays_lists(const Problem& problem, GpuSize /*gpu*/) {
  const int64_t points = voxels_per_image(problem.sampled);
  const int64_t voxels = voxels_per_image(problem.volume);
  return problem.channels() >= 16 && points <= 2 * voxels && voxels <= 4 * points;
}

CellLists make_lists(const Call& call, const Problem& problem) {
  const auto side = [&](int dimension) { return static_cast<uint32_t>(problem.volume.sizes[dimension] + 1); };
  const auto cells = static_cast<uint32_t>(cells_of(problem.volume));
  const size_t points = points_of(problem);
  const auto [counts, slots, spilled, products] =
      call.workspaces(cells * sizeof(uint32_t), cells * sizeof(Listed) * kCellSlots, points,
                      problem.grad_grid != nullptr ? points * kCorners * sizeof(float) : 0);
  call.backend.zero(counts, cells * sizeof(uint32_t));
  return {.counts = static_cast<uint32_t*>(counts),
          .slots = static_cast<Listed*>(slots),
          .spilled = static_cast<bool*>(spilled),
          .products = static_cast<float*>(products),
          .cells = cells,
          .points_per_image = static_cast<uint32_t>(voxels_per_image(problem.sampled)),
          .cells_along = {side(4), side(3), side(2)}};
}

struct GatherPlan {
  ChannelsLastCopy copy;  // of the output's gradient
  Pass listing, gathering, finishing;

  [[nodiscard]] bool is_offered(const Call& call) const {
    return are_offered(call, gathering, listing, finishing, copy);
  }

  void launch(const Call& call, const Problem& problem) const {
    TiledParams params = params_of(problem);
    params.lists = make_lists(call, problem);
    listing.run(call, params);
    const GradientSums sums(call, *problem.grad_input, GradientSums::Start::unset);
    params.sums = view_of<5>(sums.tensor());
    // The gather uses only the stride between images, which the copy shares.
    TiledParams with_copy = params;
    with_copy.sampled.data = copy.make(call).data;
    gathering.run(call, with_copy);
    finishing.run(call, params);
    sums.finish(call);
  }
};

GatherPlan plan_gather(const Problem& problem, GpuSize /*gpu*/) {
  const Division whole{.slab_channels = problem.channels()};
  return {
      ChannelsLastCopy::plan(stacked(problem.sampled)),
      Pass::of(list_points, {.coordinates = problem.grid.dtype, .reflects = reflects(problem)}, whole, problem.sampled),
      Pass::of(gather, {.values = problem.sampled.dtype, .wants_grid = problem.grad_grid != nullptr}, whole,
               *problem.grad_input),
      plan_backward(problem, true)};
}

}  // namespace

constinit const Candidate<Problem> tiled_forward{
    .name = "tiled", .serves = suits_tiles, .attempt = planned_by<plan_forward>};
constinit const Candidate<Problem> gather_backward{
    .name = "gather", .serves = suits_gather, .pays = repays_lists, .attempt = planned_by<plan_gather>};
constinit const Candidate<Problem> scatter_backward{
    .name = "scatter", .serves = suits_tiles, .attempt = planned_by<plan_scatter>};

}  // namespace jitops::ops::grid_sample_3d
