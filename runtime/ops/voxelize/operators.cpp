#include <cmath>
#include <unordered_map>

#include "ops/shared/clouds.hpp"
#include "voxelize/params.cuh"

namespace jitops::ops::voxelize {
namespace {

using namespace kernels::voxelize;

// These depend on the dtype at most, so they have no generic form to fall back to, and need none.
constinit TunedKernel<Voxelization> insert{"voxelize/steps.cuh", "voxelize::Insert"};
constinit TunedKernel<Voxelization> count{"voxelize/steps.cuh", "voxelize::Count"};
constinit TunedKernel<Voxelization> list{"voxelize/steps.cuh", "voxelize::List"};
constinit TunedKernel<Voxelization> order{"voxelize/steps.cuh", "voxelize::Order"};
constinit TunedKernel<Voxelization> gather{"voxelize/steps.cuh", "voxelize::Gather"};

template <class Real>
Lattice lattice_in(const Arguments& arguments) {
  Lattice lattice{};
  for (int axis = 0; axis < 3; ++axis) {
    const auto number = [&](std::string_view name) { return static_cast<Real>(arguments.list<double>(name)[axis]); };
    const std::string_view letter = std::string_view("xyz").substr(axis, 1);
    const Real size = number("voxel_size");
    if (!(size > 0 && std::isfinite(size))) {
      fail(ErrorKind::value, "voxel_size must be positive and finite, got ", double{size}, " for ", letter);
    }
    const double cells = std::round((number("high") - number("low")) / size);
    if (std::isnan(cells) || cells < 1 || cells > 1 << kCellBits) {
      fail(ErrorKind::value, "point_range must span between 1 and ", 1 << kCellBits, " voxels along ", letter, ", got ",
           cells);
    }
    lattice.low[axis] = number("low");
    lattice.voxel_size[axis] = size;
    lattice.cells[axis] = static_cast<int>(cells);
  }
  return lattice;
}

// Throws if the sizes and the range make none.
Lattice lattice_of(const Arguments& arguments) {
  if (const size_t length = arguments.list<double>("voxel_size").size(); length != 3) {
    fail(ErrorKind::value, "voxel_size must have 3 numbers, got ", length);
  }
  return arguments.tensor("points").dtype == Dtype::float64 ? lattice_in<double>(arguments)
                                                            : lattice_in<float>(arguments);
}

void check(const Arguments& arguments) {
  clouds::check_point_count(arguments, "points", 0);
  if (const int64_t columns = arguments.tensor("points").sizes[1]; columns < 3) {
    fail(ErrorKind::value, "points must have at least 3 columns, got ", columns);
  }
  arguments.require_range("max_points", 1, kernels::clouds::kMaxPoints);
  arguments.require_range("max_voxels", 0, INT64_MAX);
  lattice_of(arguments);
}

// This and its twin return the number of voxels.
template <class T>
int64_t run_on_cpu(const Voxelization& params) {
  std::unordered_map<Cell, int64_t> voxel_of;
  voxel_of.reserve(std::min<int64_t>(params.point_count(), params.max_voxels()));
  for (int index = 0; index < params.point_count(); ++index) {
    const Cell cell = params.lattice.cell_of<kernels::Wide<T>>(params.points, index);
    if (cell == kOutside) continue;
    auto found = voxel_of.find(cell);
    if (found == voxel_of.end()) {
      const int64_t voxel = std::ssize(voxel_of);
      if (voxel == params.max_voxels()) continue;
      found = voxel_of.emplace(cell, voxel).first;
      store_cell(params.cells, voxel, cell);
      *params.counts.address<int64_t>(voxel) = 0;
      for (int place = 0; place < params.max_points(); ++place) params.fill<T>(voxel, place, -1);
    }
    int64_t& filled = *params.counts.address<int64_t>(found->second);
    if (filled < params.max_points()) params.fill<T>(found->second, filled++, index);
  }
  return std::ssize(voxel_of);
}

void allocate(const Call& call, Voxelization& params) {
  const size_t points = params.point_count();
  params.slots = (points * 3 / 2) + 1;
  const size_t table_bytes = params.slots * sizeof(Slot);
  const size_t index_bytes = points * sizeof(int);
  const auto [zeroed, members, lists, tile_voxels, listed, ordered, starts] =
      call.workspaces(table_bytes + sizeof(Totals), points * sizeof(Member), points * sizeof(PointList),
                      ceil_div(points, kTilePoints) * sizeof(int), index_bytes, index_bytes, index_bytes);
  call.backend.zero(zeroed, table_bytes + sizeof(Totals));
  params.table = static_cast<Slot*>(zeroed);
  params.totals = reinterpret_cast<Totals*>(params.table + params.slots);
  params.members = static_cast<Member*>(members);
  params.lists = static_cast<PointList*>(lists);
  params.tile_voxels = static_cast<int*>(tile_voxels);
  params.listed = static_cast<int*>(listed);
  params.ordered = static_cast<int*>(ordered);
  params.starts = static_cast<int*>(starts);
}

int64_t run_on_gpu(const Call& call, Voxelization params, Dtype dtype) {
  call.backend.expect_read();
  allocate(call, params);
  const Grid by_points{ceil_div(params.point_count(), kPointThreads), kPointThreads};
  const Grid by_tiles{ceil_div(params.point_count(), kTilePoints), kTilePoints};
  const int64_t most_places = std::min<int64_t>(params.max_voxels(), params.point_count()) * params.max_points();
  static_assert(kPointThreads == kernels::kLoopThreads);
  insert.with({widened(dtype)}, by_points)(call, params);
  count.with({}, by_tiles)(call, params);
  list.with({}, by_tiles)(call, params);
  order.with({}, by_points)(call, params);
  gather.with({dtype}, call.backend.grid_for(most_places))(call, params);
  return call.backend.read(&params.totals->voxels);
}

void run(const Call& call) {
  const Tensor& points = call.arguments.tensor("points");
  const Voxelization params{any_float_view_of<2>(points), lattice_of(call.arguments), view_of<3>(call.outputs[0]),
                            view_of<2>(call.outputs[1]), view_of<1>(call.outputs[2])};
  int64_t voxels = 0;
  if (params.point_count() > 0 && params.max_voxels() > 0) {
    voxels = call.backend.is_cpu() ? with_float_type(points.dtype, [&]<class T>() { return run_on_cpu<T>(params); })
                                   : run_on_gpu(call, params, points.dtype);
  }
  for (size_t output = 0; output < call.outputs.size(); ++output) call.host.shrink_output(output, voxels);
}

std::vector<SampleCall> common_calls() {
  using Numbers = std::vector<double>;
  std::vector<SampleCall> calls;
  calls.reserve(kFloatDtypes.size());
  for (const Dtype dtype : kFloatDtypes) {
    calls.push_back(
        {{sample_tensor(dtype, {1000, 4}), Numbers(3, 1), Numbers(3, 0), Numbers(3, 9), int64_t{5}, int64_t{100}}});
  }
  return calls;
}

}  // namespace

void define(std::vector<Operator>& operators) {
  operators.push_back({
      .signature = "voxelize(points: T[N, F], voxel_size: list[float], low: list[float], high: list[float],"
                   " max_points: int, max_voxels: int) -> (voxels: T[<=max_voxels, max_points, F],"
                   " cells: int64[<=max_voxels, 3], counts: int64[<=max_voxels])",
      .check = check,
      .run = run,
      .common_calls = common_calls,
  });
}

}  // namespace jitops::ops::voxelize
