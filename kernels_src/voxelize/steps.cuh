// The five steps that params.cuh describes. In the first four, a thread takes one point.
#pragma once

#include "common/block.cuh"
#include "voxelize/params.cuh"

namespace jitops::kernels::voxelize {

inline int own_index() { return static_cast<int>((blockIdx.x * blockDim.x) + threadIdx.x); }

template <class Real>
struct Insert {
  using Params = Voxelization;
  static constexpr int kThreads = kPointThreads;

  static void run(const Params& params) {
    const int index = own_index();
    if (index >= params.point_count()) return;
    const Cell cell = params.lattice.cell_of<Real>(params.points, index);
    if (cell == kOutside) {
      params.members[index] = {-1, 0, -1};
      return;
    }
    const uint32 slot = claim_slot(params, cell);
    atomicMax(&params.table[slot].first_from_end, params.point_count() - index);
    params.members[index] = {static_cast<int>(slot), atomicAdd(&params.table[slot].count, 1), -1};
  }

  // There are more slots than points, so this ends.
  static uint32 claim_slot(const Params& params, Cell cell) {
    constexpr Cell kGoldenRatio = 0x9e3779b97f4a7c15;
    Cell hash = cell * kGoldenRatio;
    hash = (hash ^ (hash >> 32)) * kGoldenRatio;
    auto slot = static_cast<uint32>(((hash >> 32) * params.slots) >> 32);
    while (true) {
      const Cell found = atomicCAS(&params.table[slot].cell, kOutside, cell);
      if (found == kOutside || found == cell) return slot;
      slot = slot + 1 < params.slots ? slot + 1 : 0;
    }
  }
};

struct Count {
  using Params = Voxelization;
  static constexpr int kThreads = kTilePoints;

  static void run(const Params& params) {
    __shared__ int voxel_sums[kThreads / kWarpSize];
    __shared__ int point_sums[kThreads / kWarpSize];
    __shared__ int tile_start;
    const int index = own_index();
    int count = 0;  // of the cell's points, if this is the first
    if (index < params.point_count() && params.members[index].slot >= 0) {
      const Slot slot = params.table[params.members[index].slot];
      const int first = params.point_count() - slot.first_from_end;
      params.members[index].first = first;
      count = first == index ? slot.count : 0;
    }
    const int opened = count > 0 ? 1 : 0;
    const int voxels_before = block_sum_before(opened, voxel_sums);
    const int points_before = block_sum_before(count, point_sums);
    if (thread_index() == kThreads - 1) {
      params.tile_voxels[blockIdx.x] = voxels_before + opened;
      tile_start = atomicAdd(&params.totals->listed, points_before + count);
    }
    __syncthreads();
    if (count > 0) params.lists[index] = {tile_start + points_before, count, voxels_before};
  }
};

struct List {
  using Params = Voxelization;
  static constexpr int kThreads = kTilePoints;

  static void run(const Params& params) {
    const int earlier = voxels_before_tile(params);
    const int index = own_index();
    if (index >= params.point_count()) return;
    if (index == params.point_count() - 1) {
      params.totals->voxels = smaller<int64>(earlier + params.tile_voxels[blockIdx.x], params.max_voxels());
    }
    const Member member = params.members[index];
    if (member.slot < 0) return;
    PointList& list = params.lists[member.first];
    params.listed[list.start + member.arrival] = index;
    if (member.first != index) return;
    const int voxel = list.voxel += earlier;
    if (voxel >= params.max_voxels()) return;
    store_cell(params.cells, voxel, params.table[member.slot].cell);
    *params.counts.address<int64>(voxel) = smaller(list.count, params.max_points());
    params.starts[voxel] = list.start;
  }

  static int voxels_before_tile(const Params& params) {
    __shared__ int total;
    if (warp_index() == 0) {
      int sum = 0;
#pragma unroll 8
      for (uint32 tile = lane_index(); tile < blockIdx.x; tile += kWarpSize) sum += params.tile_voxels[tile];
      sum = team_sum(sum, kWarpSize);
      if (lane_index() == 0) total = sum;
    }
    __syncthreads();
    return total;
  }
};

// Threads take the points as they are listed, so that a warp reads one long list together. Points arrive roughly in
// index order, so one that is not kept soon finds max_points lower ones, and stops.
struct Order {
  using Params = Voxelization;
  static constexpr int kThreads = kPointThreads;
  static constexpr int kLoadsInFlight = 8;

  static void run(const Params& params) {
    if (own_index() >= params.totals->listed) return;
    const int index = params.listed[own_index()];
    const PointList list = params.lists[params.members[index].first];
    if (list.voxel >= params.max_voxels()) return;
    const int* const others = params.listed + list.start;
    int place = 0;
    for (int first = 0; first < list.count && place < params.max_points(); first += kLoadsInFlight) {
#pragma unroll
      for (int item = 0; item < kLoadsInFlight; ++item) {
        const int other = others[smaller(first + item, list.count - 1)];
        place += first + item < list.count && other < index ? 1 : 0;
      }
    }
    if (place < params.max_points()) params.ordered[list.start + place] = index;
  }
};

// A thread takes places in voxels.
template <class T>
struct Gather {
  using Params = Voxelization;
  static constexpr int kThreads = kPointThreads;

  static void run(const Params& params) {
    const int64 places = params.totals->voxels * params.max_points();
    const int64 step = int64{gridDim.x} * kThreads;
    for (int64 item = (int64{blockIdx.x} * kThreads) + threadIdx.x; item < places; item += step) {
      int64 voxel = item;
      const int place = peel(voxel, params.max_points());
      const bool is_filled = place < *params.counts.address<int64>(voxel);
      params.fill<T>(voxel, place, is_filled ? params.ordered[params.starts[voxel] + place] : -1);
    }
  }
};

}  // namespace jitops::kernels::voxelize
