// Bilinear sampling's backward pass as a gather. Adding to the input's gradient costs an atomic per tap and channel;
// finding out which points lie around each pixel costs one per point. So with many channels:
//
//   1. Invert lists the points of each cell, the square between four pixels. Those that find its slots full spill.
//   2. Spill adds the spilled ones atomically, to sums that their cell was given.
//   3. GatherBackward (backward_gather.cuh) writes each pixel once, and leaves every tap's product.
//   4. GridFromProducts turns those into the grid's gradient.
#pragma once

#include "grid_sample/gather_params.cuh"
#include "grid_sample/reads.cuh"

namespace jitops::kernels::grid_sample {

// A thread owns a point.
template <class G, bool kReflects>
struct Invert {
  using Params = GatherParams;
  static constexpr int kThreads = kTileThreads;

  static void give_sums(const Inverse& inverse, uint32 cell) {
    inverse.slot(cell, kCellSlots).point = atomicAdd(&inverse.totals->full_cells, 1);
    float* sums = inverse.spilled_sums(cell, 0);
    for (int index = 0; index < kCorners * inverse.channels; index += kQuad)
      store_vector(sums + index, Vector<float, kQuad>{});
  }

  static void run(const Params& params) {
    const auto share = Share<1, 1, true>::of_thread(params.tiling, params.sampled);
    if (!share.owned[0]) return;
    Stencil<float, 2> stencils[1];
    share.template find_stencils<float, G, kReflects>(params, stencils);
    const Stencil<float, 2>& taps = stencils[0];
    if (!taps.has(0) && !taps.has(1) && !taps.has(2) && !taps.has(3)) return;

    const Inverse& inverse = params.inverse;
    const Listed listed{share.place_in(params.sampled), inverse.cell(share.image, taps.y(0), taps.x(0)),
                        taps.rows.weight[1], taps.columns.weight[1]};
    const uint32 slot = atomicAdd(inverse.counts + listed.cell, 1);
    if (slot < kCellSlots) {
      inverse.slot(listed.cell, slot) = listed;
    } else {
      inverse.spills[atomicAdd(&inverse.totals->spills, 1)] = listed;
      if (slot == kCellSlots) give_sums(inverse, listed.cell);
    }
  }
};

// Only the GPU knows how many points spilled, so teams of kLanes threads stride over them.
template <class T, bool kWantsGrid>
struct Spill {
  using Params = GatherParams;
  static constexpr int kLanes = 8;
  static constexpr int kThreads = kTileThreads;

  static void add(const Params& params, const Listed& listed, float (&products)[kCorners]) {
    const Inverse& inverse = params.inverse;
    uint32 image = listed.cell;
    const int left = inverse.cells_across.peel(image) - 1;
    const int top = inverse.cells_down.peel(image) - 1;
    float* sums = inverse.spilled_sums(listed.cell, 0);
    const T* grad =
        image_of<T>(params.sampled, image) + (static_cast<int>(listed.point) * stride_of(params.sampled, 3));
    const T* map = kWantsGrid ? image_of<T>(params.map, image) : nullptr;
#pragma unroll 1
    for (int channel = lane_index() % kLanes * kQuad; channel < inverse.channels; channel += kLanes * kQuad) {
      Chunk<T, kQuad, false> grads;
      Chunk<T, kQuad, false> values[kCorners]{};
      grads.load(params.sampled, channel, [&](int offset) { return grad + offset; });
#pragma unroll
      for (int corner = 0; kWantsGrid && corner < kCorners; ++corner) {
        const int y = top + (corner / 2);
        const int x = left + (corner % 2);
        if (y < 0 || y >= params.map.size[2] || x < 0 || x >= params.map.size[3]) continue;
        const int pixel = params.map.offset_as<int>(0, 0, y, x);
        values[corner].load(params.map, channel, [&](int offset) { return map + (pixel + offset); });
      }
#pragma unroll
      for (int corner = 0; corner < kCorners; ++corner) {
        Vector<float, kQuad> amounts;
#pragma unroll
        for (int member = 0; member < kQuad; ++member) {
          amounts[member] = listed.weight(corner) * grads[member];
          products[corner] = multiply_add(grads[member], values[corner][member], products[corner]);
        }
        atomic_add_quad(sums + ((corner * inverse.channels) + channel), amounts);
      }
    }
  }

  static void run(const Params& params) {
    const Inverse& inverse = params.inverse;
    const uint32 count = inverse.totals->spills;
    for (uint32 first = blockIdx.x * (kThreads / kLanes); first < count; first += gridDim.x * (kThreads / kLanes)) {
      const uint32 index = first + (threadIdx.x / kLanes);
      const Listed listed = inverse.spills[smaller(index, count - 1)];
      float products[kCorners]{};
      if (index < count) add(params, listed, products);
      const uint32 image = listed.cell / inverse.cell(1, -1, -1);
#pragma unroll
      for (int corner = 0; kWantsGrid && corner < kCorners; ++corner) {
        const float product = team_sum(products[corner], kLanes);
        if (index < count && lane_index() % kLanes == 0) inverse.product(image, corner, listed.point) = product;
      }
    }
  }
};

// A thread owns a point.
template <class G, bool kReflects>
struct GridFromProducts {
  using Params = GatherParams;
  static constexpr int kThreads = kTileThreads;

  static void run(const Params& params) {
    const auto share = Share<1, 1, true>::of_thread(params.tiling, params.sampled);
    if (!share.owned[0]) return;
    Stencil<float, 2> stencils[1];
    share.template find_stencils<float, G, kReflects>(params, stencils);
    float products[kCorners]{};
#pragma unroll
    for (int corner = 0; corner < kCorners; ++corner) {
      if (stencils[0].has(corner))
        products[corner] = params.inverse.product(share.image, corner, share.place_in(params.sampled));
    }
    share.template store_pair<G>(params.grad_grid, 0, grid_gradient(stencils[0], products));
  }
};

}  // namespace jitops::kernels::grid_sample
