// Moving points, boxes and keys among the lanes of a warp.
#pragma once

#include "common/memory.cuh"
#include "common/warp.cuh"
#include "shared/clouds/buckets.cuh"

namespace jitops::kernels::clouds {

// The shuffle shows the compiler that all lanes agree, so that it need not allow for a warp that has split.
inline int uniform_warp_index() { return from_lane(warp_index(), 0); }

// From the lane whose number differs in these bits.
template <class T>
T copy_across(const T& value, int bits) {
  return shuffled(value, [&](uint32 word) { return __shfl_xor_sync(kAllLanes, word, bits); });
}

template <class Unsigned>
Unsigned warp_min(Unsigned value) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  if constexpr (sizeof(Unsigned) == 4) return __reduce_min_sync(kAllLanes, value);
#endif
  return warp_reduce(value, [](Unsigned a, Unsigned b) { return smaller(a, b); });
}

// Every lane gets the first of the warp's keys.
template <class Real>
Ranked<Real> warp_first(const Ranked<Real>& key) {
  const Bits<Real> rank = warp_min(key.rank);
  return {warp_min(key.rank == rank ? static_cast<uint32>(key.index) : ~0U), rank};
}

// The lane with the first key. Ties in rank are rare, so the indices are seldom compared.
template <class Real>
int first_lane(const Ranked<Real>& key) {
  const bool is_tied = key.rank == warp_min(key.rank);
  uint32 lanes = ballot(is_tied);
  if ((lanes & (lanes - 1)) != 0) {
    const uint32 index = is_tied ? static_cast<uint32>(key.index) : ~0U;
    const uint32 lowest = warp_min(index);
    lanes = ballot(is_tied && index == lowest);
  }
  return highest_bit(lanes);
}

// Every lane gets the box around those of its team, an aligned group of kLanes.
template <int kLanes, class Real>
Box<Real> team_box(Box<Real> box) {
#pragma unroll
  for (int bit = kLanes / 2; bit > 0; bit /= 2) box = box.with({copy_across(box.low, bit), copy_across(box.high, bit)});
  return box;
}

// Every lane of warp 0 gets the box around one from each team, where a block has at most 32 teams.
template <int kLanes, int kTeams, class Real>
Box<Real> block_box(const Box<Real>& of_team, Box<Real> (&shared)[kTeams]) {
  if (thread_index() % kLanes == 0) shared[thread_index() / kLanes] = of_team;
  __syncthreads();
  return warp_index() == 0 ? team_box<kWarpSize>(shared[lane_index() % kTeams]) : of_team;
}

}  // namespace jitops::kernels::clouds
