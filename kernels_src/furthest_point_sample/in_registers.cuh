// Samples a small cloud. A block keeps the whole of it in registers, and meets at one barrier for each sample.
//
// A thread has consecutive points, so among equals the first warp holds the lowest index.
#pragma once

#include "furthest_point_sample/generic.cuh"
#include "shared/clouds/lanes.cuh"

namespace jitops::kernels::furthest_point_sample {

template <class T, int kBlockThreads, int kPerThread>
struct InRegisters {
  using Params = Sampling;
  using Real = Wide<T>;
  static constexpr int kThreads = kBlockThreads;
  static constexpr int kWarps = kThreads / kWarpSize;

  // Each sample's coordinates are read from a copy in shared memory where that fits, and else from the L1 cache.
  static constexpr bool kIsCopied = kThreads * kPerThread * sizeof(Entry<Real>) <= 32 * 1024;

  // The furthest point has the lowest rank.
  using Offers = Vector<Ranked<Real>, kWarps>;

  static void run(const Params& params) {
    // Steps take turns at the two, so that a fast warp does not overwrite what a slow one has yet to read.
    __shared__ Offers offers[2];
    __shared__ Entry<Real> copy[kIsCopied ? kThreads * kPerThread : 1];
    const int count = static_cast<int>(params.points.size[1]);
    const int first = thread_index() * kPerThread;
    Point3<Real> points[kPerThread];
    Real nearest[kPerThread];
#pragma unroll
    for (int slot = 0; slot < kPerThread; ++slot) {
      points[slot] = load_point<T>(params.points, blockIdx.x, smaller(first + slot, count - 1));
      nearest[slot] = first + slot < count ? nearest_at_first(points[slot]) : 0;
      if constexpr (kIsCopied) copy[first + slot] = {points[slot]};
    }
    __syncthreads();

    uint32 chosen = 0;
    for (int step = 0;; ++step) {
      const Point3<Real> sample =
          kIsCopied ? Entry<Real>(copy[chosen]).point : load_point<T>(params.points, blockIdx.x, chosen);
      if (thread_index() == 0) *params.samples.address<int64>(blockIdx.x, step) = chosen;
      if (step + 1 == static_cast<int>(params.samples.size[1])) return;
#pragma unroll
      for (int slot = 0; slot < kPerThread; ++slot)
        nearest[slot] = least(nearest[slot], distance(points[slot], sample));

      const Real furthest = largest<0, kPerThread>(nearest);
      int own = kPerThread - 1;
#pragma unroll
      for (int slot = kPerThread - 2; slot >= 0; --slot) own = nearest[slot] == furthest ? slot : own;
      const Ranked<Real> offer = warp_first<Real>({static_cast<uint32>(first + own), ~bits_of(furthest)});
      if (lane_index() == 0) offers[step % 2][warp_index()] = offer;
      __syncthreads();
      chosen = best_index(offers[step % 2]);
    }
  }

  // As a tree, whose depth is all that the next step waits for.
  template <int kFirst, int kCount>
  static Real largest(const Real (&values)[kPerThread]) {
    if constexpr (kCount == 1) {
      return values[kFirst];
    } else {
      return greatest(largest<kFirst, kCount / 2>(values),
                      largest<kFirst + (kCount / 2), kCount - (kCount / 2)>(values));
    }
  }

  static uint32 best_index(const Offers& shared) {
    if constexpr (kWarps > 8) {
      return static_cast<uint32>(warp_first(Ranked<Real>(shared[lane_index() % kWarps])).index);
    } else {
      Offers offers = shared;
#pragma unroll
      for (int gap = 1; gap < kWarps; gap *= 2) {
#pragma unroll
        for (int warp = 0; warp < kWarps; warp += 2 * gap) {
          offers[warp] = offers[warp + gap].rank < offers[warp].rank ? offers[warp + gap] : offers[warp];
        }
      }
      return static_cast<uint32>(offers[0].index);
    }
  }
};

}  // namespace jitops::kernels::furthest_point_sample
