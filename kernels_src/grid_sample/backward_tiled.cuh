// grid_sample's two gradients, from one reading of the output's. A thread works out the taps of kPoints
// points once, and then takes kChunk channels at a time. The input's gradient is added atomically. The
// grid's is summed in a fixed order: a block has all the channels of its points.
#pragma once

#include "grid_sample/scatter.cuh"

namespace jitops::kernels::grid_sample {

template <class T, class G, int kTaps, bool kReflects, int kPoints, int kChunk, bool kOneChunk, int kReads,
          bool kVectorGrad, int kScatter, bool kWantsGrid>
struct TiledBackward {
  using Params = TiledParams;
  using Sum = Wide<T>;
  using Taps = Stencil<Sum, kTaps>;
  using Grads = Chunk<T, kChunk, kVectorGrad>;
  using Owner = Share<kPoints, kChunk, kOneChunk, kScatter == scatter_merged>;
  static constexpr int kThreads = kTileThreads;
  static constexpr int kBlocksPerSm = kScatter == scatter_merged ? 2 : kResidentBlocks<T, kTaps>;
  static constexpr bool kReadsMap = kWantsGrid && kTaps > 1;

  static void scatter(const Params& params, const Owner& share, int channel, const Taps (&stencils)[kPoints],
                      const Grads (&grads)[kPoints]) {
    [[maybe_unused]] RowShare<Sum, kChunk> carried{};
#pragma unroll
    for (int point = 0; point < kPoints; ++point) {
      const Contribution<Sum, kTaps, kChunk, Grads> contribution{image_of<Sum>(params.sums, share.image), params.sums,
                                                                 channel, stencils[point], grads[point]};
      if constexpr (kScatter == scatter_merged) {
        const int next = smaller(point + 1, kPoints - 1);
        contribution.add_merged(share.owned[point], next > point && share.owned[next], stencils[next], carried);
      } else if (share.owned[point]) {
        if constexpr (kScatter == scatter_singly) contribution.add_singly();
        if constexpr (kScatter == scatter_bundled) contribution.add_bundled();
        if constexpr (kScatter == scatter_runs) contribution.add_runs();
      }
    }
  }

  // The first of the threads that share a point gets the sum of their parts.
  static Pair<Sum> sum_over_sharers(const Tiling& tiling, int sharer, Pair<Sum> own) {
    __shared__ Pair<Sum> parts[kThreads];
    parts[thread_index()] = own;
    __syncthreads();
    if (sharer == 0) {
#pragma unroll 1
      for (int other = 1; other < tiling.sharers(); ++other) {
        const Pair<Sum> part = parts[thread_index() + tiling.thread_of(other)];
        own = {own.x + part.x, own.y + part.y};
      }
    }
    if constexpr (kPoints > 1) __syncthreads();
    return own;
  }

  static void store_grid_gradient(const Params& params, const Owner& share, int point, Pair<Sum> total) {
    if (!kOneChunk && params.tiling.sharers() > 1) total = sum_over_sharers(params.tiling, share.sharer, total);
    if (share.sharer == 0 && share.owned[point]) share.template store_pair<G>(params.grad_grid, point, total);
  }

  static void run(const Params& params) {
    const Owner share = Owner::of_thread(params.tiling, params.sampled);
    Taps stencils[kPoints];
    share.template find_stencils<T, G, kReflects>(params, stencils);
    Sum products[kPoints][Taps::kCount]{};

#pragma unroll 1
    for (int channel = share.first_channel; channel < share.end_channel; channel += share.channel_step) {
      Grads grads[kPoints];
      TapValues<T, kTaps, kChunk, kReads> pixels[kPoints];
#pragma unroll
      for (int point = 0; point < kPoints; ++point) {
        const T* grad = share.template in_image<T>(params.sampled, point);
        grads[point].load(params.sampled, channel, [&](int offset) { return grad + offset; });
        if constexpr (kReadsMap)
          pixels[point].load(image_of<T>(params.map, share.image), params.map, channel, stencils[point]);
      }
      if constexpr (kScatter != no_scatter) scatter(params, share, channel, stencils, grads);
      if constexpr (kReadsMap) {
#pragma unroll
        for (int item = 0; item < kPoints * Taps::kCount * kChunk; ++item) {
          const int point = item / kChunk / Taps::kCount;
          const int tap = item / kChunk % Taps::kCount;
          const int member = item % kChunk;
          products[point][tap] = multiply_add(grads[point][member], pixels[point](tap, member), products[point][tap]);
        }
      }
    }

    if constexpr (kWantsGrid) {
#pragma unroll
      for (int point = 0; point < kPoints; ++point) {
        store_grid_gradient(params, share, point, grid_gradient(stencils[point], products[point]));
      }
    }
  }
};

}  // namespace jitops::kernels::grid_sample
