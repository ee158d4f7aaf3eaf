// Both gradients, from one reading of the output's. A thread works out the taps of kPoints points once, and then
// takes kChunk channels at a time. The input's gradient is added atomically, and the grid's is summed in a fixed order.
//
// With kAfterGather, backward_gather.cuh has dealt with every point that did not spill, and left its taps' products.
#pragma once

#include "grid_sample_3d/tile.cuh"

namespace jitops::kernels::grid_sample_3d {

template <class T, class G, int kTaps, bool kReflects, int kPoints, bool kPaired, int kChunk, bool kOneChunk,
          int kReads, bool kWantsInput, bool kWantsGrid, bool kAfterGather>
struct TiledBackward {
  using Params = TiledParams;
  using Sum = Wide<T>;
  using Taps = Stencil<Sum, kTaps, kPaired ? 1 : kTaps>;
  using Owner = Share<kPoints, kPaired>;
  using Products = Sum[kPoints][Taps::kCount];
  static constexpr int kThreads = kTileThreads;
  static constexpr int kBlocksPerSm = 4;
  static constexpr int kSharedBytes = kThreads * sizeof(Triple<Sum>);
  static constexpr bool kReadsVolume = kWantsGrid && kTaps > 1;

  // In a smooth warp, a point's right taps are mostly the left taps of the next, and then one atomic serves both.
  struct Merging {
    bool takes = false;  // from the lane below
    bool gives = false;

    static Merging of(const Taps& taps, bool active) {
      if constexpr (!kPaired || !kWantsInput) return {};
      const auto as_below = [](int value) { return __shfl_up_sync(kAllLanes, value, 1) == value; };
      const bool coincide = as_below(taps.x(0)) & as_below(taps.y(0)) & as_below(taps.z(0)) & as_below(active ? 1 : 0);
      const bool takes = coincide && lane_index() > 0 && Owner::side() == 0;
      return {takes, (ballot(takes) >> 1 >> lane_index() & 1) != 0};
    }
  };

  static void scatter(const View<5>& sums, uint32 image, int channel, const Taps& taps, Merging merging, bool active,
                      Sum grad) {
#pragma unroll
    for (int tap = 0; tap < Taps::kCount; ++tap) {
      Sum amount = taps.weight(tap) * grad;
      if constexpr (kPaired) {
        const Sum given = __shfl_up_sync(kAllLanes, amount, 1);
        if (merging.takes) amount += given;
      }
      if (active && !merging.gives && taps.has(tap))
        atomic_add(tap_address<false>(image_of<Sum>(sums, image), channel * stride_of(sums, 1), sums, taps, tap),
                   amount);
    }
  }

  static void visit_channels(const Params& params, const Owner& share, const Taps (&stencils)[kPoints],
                             const bool (&active)[kPoints], Products& products) {
    Merging mergings[kPoints];
#pragma unroll
    for (int point = 0; point < kPoints; ++point) mergings[point] = Merging::of(stencils[point], active[point]);
    const T* grad = image_of<T>(params.sampled, share.image);

    int channel = kOneChunk ? 0 : share.first_channel;
#pragma unroll 1
    do {
      T grads[kPoints][kChunk]{};
      TapValues<T, Taps, kChunk, kReads> values[kPoints];
#pragma unroll
      for (int point = 0; point < kPoints; ++point) {
        if (!active[point]) continue;
        const int offset = share.offset_in(params.sampled, point);
#pragma unroll
        for (int member = 0; member < kChunk; ++member)
          grads[point][member] = grad[offset + ((channel + member) * stride_of(params.sampled, 1))];
      }
#pragma unroll
      for (int point = 0; kReadsVolume && point < kPoints; ++point) {
        if (!kAfterGather || active[point])
          values[point].load(image_of<T>(params.volume, share.image), params.volume, channel, stencils[point]);
      }
#pragma unroll
      for (int item = 0; item < kPoints * kChunk; ++item) {
        const int point = item % kPoints;
        const int member = item / kPoints;
        const Sum own = widen(grads[point][member]);
        if constexpr (kWantsInput)
          scatter(params.sums, share.image, channel + member, stencils[point], mergings[point], active[point], own);
#pragma unroll
        for (int tap = 0; kReadsVolume && tap < Taps::kCount; ++tap)
          products[point][tap] = multiply_add(own, values[point](tap, member), products[point][tap]);
      }
      channel += kChunk;
    } while (!kOneChunk && channel < share.end_channel);
  }

  // A lane's own three numbers would fill a third of each sector at a time, so the warp first puts them in order.
  static void store_triple(const Params& params, const Owner& share, int point, const Triple<Sum>& triple) {
    G* grad_grid = image_of<G>(params.grad_grid, share.image);
    __shared__ Sum numbers[kThreads / kWarpSize][kWarpSize * kAxes];
    __syncwarp();
#pragma unroll
    for (int axis = 0; axis < kAxes; ++axis) numbers[warp_index()][(lane_index() * kAxes) + axis] = triple[axis];
    __syncwarp();
    const int own_offset = share.owns(point) ? share.offset_in(params.grad_grid, point, 3) : -1;
#pragma unroll
    for (int round = 0; round < kAxes; ++round) {
      const uint32 index = (round * kWarpSize) + lane_index();
      const int offset = from_lane(own_offset, index / kAxes);
      if (offset >= 0)
        store_streaming(grad_grid + (offset + (index % kAxes)), static_cast<Wide<G>>(numbers[warp_index()][index]));
    }
  }

  static void store_grid_gradient(const Params& params, const Owner& share, const Taps (&stencils)[kPoints],
                                  const Products& products) {
    Triple<Sum> parts[kPoints];
#pragma unroll
    for (int point = 0; point < kPoints; ++point) parts[point] = stencils[point].grid_gradient(products[point]);
#pragma unroll
    for (int number = 0; number < Owner::kKept; ++number) {
      Triple<Sum> total{};
#pragma unroll
      for (int axis = 0; axis < kAxes; ++axis)
        total[axis] = Owner::total(number, [&](int point) { return parts[point][axis]; });
      store_triple(params, share, Owner::kept_point(number), total);
    }
  }

  static void run(const Params& params) {
    const Owner share = Owner::of_thread(params.tiling, params.sampled);
    const CellLists& lists = params.lists;
    bool active[kPoints];
    bool any_active = false;
#pragma unroll
    for (int point = 0; point < kPoints; ++point) {
      active[point] = share.owns(point) &&
                      (!kAfterGather || lists.has_spilled(share.image, share.number_in(params.sampled, point)));
      any_active = any_active || active[point];
    }
    Taps stencils[kPoints];
    share.template find_stencils<G, kReflects>(params, stencils);
    Products products{};
    if (!kAfterGather || ballot(any_active) != 0) visit_channels(params, share, stencils, active, products);

    if constexpr (kWantsGrid) {
#pragma unroll
      for (int item = 0; kAfterGather && item < kPoints * Taps::kCount; ++item) {
        const int point = item / Taps::kCount;
        const int tap = item % Taps::kCount;
        if (!share.owns(point) || active[point] || !stencils[point].has(tap)) continue;
        const int corner = kPaired ? (2 * tap) + Owner::side() : tap;
        products[point][tap] = lists.product(share.image, corner, share.number_in(params.sampled, point));
      }
      store_grid_gradient(params, share, stencils, products);
    }
  }
};

}  // namespace jitops::kernels::grid_sample_3d
