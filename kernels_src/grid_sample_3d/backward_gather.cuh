// Trilinear sampling's backward pass as a gather. Adding to the input's gradient costs an atomic per tap and channel;
// finding out which points lie around each voxel costs one per point. So with many channels:
//
//   1. ListPoints lists the points of each cell. Those that find its slots full spill.
//   2. Gather writes each voxel once, and leaves every tap's product:
//        grad_input(c, voxel) = sum over the voxel's taps of weight * grad_output(c, the tap's point)
//        a tap's product      = sum over c of input(c, voxel) * grad_output(c, the tap's point)
//   3. TiledBackward adds the spilled points atomically, and turns the products into the grid's gradient.
#pragma once

#include "grid_sample_3d/tile.cuh"

namespace jitops::kernels::grid_sample_3d {

// A thread owns a point.
template <class G, bool kReflects>
struct ListPoints {
  using Params = TiledParams;
  static constexpr int kThreads = kTileThreads;

  static void run(const Params& params) {
    const auto share = Share<1, false>::of_thread(params.tiling, params.sampled);
    if (!share.owns(0)) return;
    Stencil<float, 2> stencils[1];
    share.template find_stencils<G, kReflects>(params, stencils);
    const Stencil<float, 2>& taps = stencils[0];
    const auto touches = [](const Axis<float, 2>& axis) { return axis.inside[0] || axis.inside[1]; };

    const CellLists& lists = params.lists;
    const uint32 point = share.number_in(params.sampled, 0);
    uint32 slot = 0;
    if (touches(taps.columns) && touches(taps.rows) && touches(taps.slices)) {
      const uint32 cell = lists.cell(share.image, taps.z(0), taps.y(0), taps.x(0));
      slot = atomicAdd(lists.counts + cell, 1);
      if (slot < kCellSlots) {
        lists.slot(cell, slot) = {static_cast<int>(point),
                                  {taps.columns.weight[1], taps.rows.weight[1], taps.slices.weight[1]}};
      }
    }
    lists.has_spilled(share.image, point) = slot >= kCellSlots;
  }
};

// Here the tiles are of voxels, and the output's gradient is dense and channels-last, so that a tap is one cache line
// however the grid bends.
//
// A thread reads and writes one voxel's channels. In between, teams of eight lanes take the warp's voxels in turn:
// a lane holds four channels, and reads the list of the cell that has the voxel as one particular corner.
template <class T, bool kWantsGrid>
struct Gather {
  using Params = TiledParams;
  using Quad = Vector<float, kQuad>;
  static constexpr int kThreads = kTileThreads;
  static constexpr int kBlocksPerSm = 4;
  static constexpr int kSharedBytes = kThreads * (kCorners + 1) * sizeof(Quad);
  static constexpr int kTeams = kWarpSize / kCorners;
  static constexpr int kTurns = kWarpSize / kTeams;
  static constexpr int kSlab = kCorners * kQuad;
  static constexpr int kCountBits = 32 / kTurns;
  static constexpr uint32 kNoCell = ~0U;

  static int corner() { return lane_index() % kCorners; }
  static int team() { return lane_index() / kCorners; }

  static float weight_of(const Listed& listed) {
    const auto along = [&](int axis) {
      return (corner() >> axis & 1) != 0 ? listed.fraction[axis] : 1 - listed.fraction[axis];
    };
    return along(2) * along(1) * along(0);
  }

  // Adds one point from each of a voxel's eight cells, where there is one. Returns the product of this lane's.
  static float add_taps(const T* grad, int channels, bool has_channels, const Listed& listed, const Quad& values,
                        Quad& sums) {
    Packed<T, kQuad> grads[kCorners]{};
#pragma unroll
    for (int other = 0; other < kCorners; ++other) {
      const int point = __shfl_sync(kAllLanes, listed.point, other, kCorners);
      if (point >= 0 && has_channels) grads[other] = load_packed<kQuad>(grad + (point * channels));
    }
    const float weight = weight_of(listed);
    float products[kCorners]{};
#pragma unroll
    for (int other = 0; other < kCorners; ++other) {
      const Quad quad = unpack<T, kQuad>(grads[other]);
      add_scaled(sums, __shfl_sync(kAllLanes, weight, other, kCorners), quad);
#pragma unroll
      for (int member = 0; member < kQuad; ++member)
        products[other] = multiply_add(values[member], quad[member], products[other]);
    }
    return kWantsGrid ? team_total<kCorners>(products) : 0;
  }

  // Calls visit(quad, member, offset) for a voxel's channels in one slab.
  template <class Visit>
  static void for_channels(const View<5>& view, const Share<1, false>& share, int first_channel, const Visit& visit) {
    const int channels = share.owns(0) ? static_cast<int>(view.size[1]) - first_channel : 0;
#pragma unroll
    for (int channel = 0; channel < kSlab; ++channel) {
      if (channel / kQuad * kQuad >= channels) continue;
      visit(channel / kQuad, channel % kQuad,
            share.offset_in(view, 0) + ((first_channel + channel) * stride_of(view, 1)));
    }
  }

  static void run(const Params& params) {
    // The input's values, which the sums replace. The spare quad keeps neighbouring voxels in different banks.
    __shared__ Quad voxels[kThreads][kCorners + 1];
    const CellLists& lists = params.lists;
    const auto share = Share<1, false>::of_thread(params.tiling, params.sums);
    const auto channels = static_cast<int>(params.sums.size[1]);
    const uint32 own_cell =
        share.owns(0) ? lists.cell(share.image, share.at(0, 2), share.at(0, 1), share.at(0, 0)) : kNoCell;
    const uint32 back = lists.cell(0, (corner() >> 2) - 1, (corner() >> 1 & 1) - 1, (corner() & 1) - 1);

    uint32 counts = 0;
#pragma unroll
    for (int turn = 0; turn < kTurns; ++turn) {
      const uint32 cell = from_lane(own_cell, (turn * kTeams) + team());
      const uint32 count = cell != kNoCell ? lists.counts[cell - back] : 0;
      counts |= smaller(count, kCellSlots) << (turn * kCountBits);
    }

#pragma unroll 1
    for (int first_channel = 0; first_channel < channels; first_channel += kSlab) {
      if constexpr (kWantsGrid) {
        const T* volume = image_of<T>(params.volume, share.image);
        T values[kCorners][kQuad]{};
        for_channels(params.volume, share, first_channel,
                     [&](int quad, int member, int offset) { values[quad][member] = volume[offset]; });
#pragma unroll
        for (int quad = 0; quad < kCorners; ++quad) {
          const T* own = values[quad];
          voxels[thread_index()][quad] = {widen(own[0]), widen(own[1]), widen(own[2]), widen(own[3])};
        }
      }
      __syncwarp();

      const int channel = first_channel + (corner() * kQuad);
      const T* grad = settled(image_of<T>(params.sampled, share.image) + channel);
#pragma unroll 1
      for (int turn = 0; turn < kTurns; ++turn) {
        const int owner = (turn * kTeams) + team();
        const uint32 cell = from_lane(own_cell, owner) - back;
        const uint32 count = (counts >> (turn * kCountBits)) % (1U << kCountBits);
        Quad& shared = voxels[(warp_index() * kWarpSize) + owner][corner()];
        const Quad values = kWantsGrid ? shared : Quad{};
        Quad sums{};
#pragma unroll 1
        for (uint32 slot = 0; ballot(slot < count) != 0; ++slot) {
          Listed listed{-1, {}};
          if (slot < count) listed = lists.slot(cell, slot);
          const float product = add_taps(grad, channels, channel < channels, listed, values, sums);
          if (!kWantsGrid || slot >= count) continue;
          float& total = lists.product(share.image, corner(), listed.point);
          total = first_channel == 0 ? product : total + product;
        }
        shared = sums;
      }
      __syncwarp();

      float* sums = image_of<float>(params.sums, share.image);
      Quad quads[kCorners];
#pragma unroll
      for (int quad = 0; quad < kCorners; ++quad) quads[quad] = voxels[thread_index()][quad];
      for_channels(params.sums, share, first_channel,
                   [&](int quad, int member, int offset) { store_streaming(sums + offset, quads[quad][member]); });
    }
  }
};

}  // namespace jitops::kernels::grid_sample_3d
