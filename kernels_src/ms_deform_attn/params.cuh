// What the host tells attention's own kernels. Those that it shares with convolution are in shared/deformable.
#pragma once

#include "shared/deformable/attention.cuh"
#include "shared/deformable/corner_offsets.cuh"

namespace jitops::kernels::deformable {

inline constexpr int kSiteThreads = 128;
inline constexpr int kPointThreads = 256;
inline constexpr int kGatherThreads = 512;
inline constexpr int kGatherWidth = 8;
inline constexpr int kRunPixels = 16;
inline constexpr uint32 kNoLink = 0xffff;

// For gather_backward.cuh. Here `sums` is the map's gradient itself.
//
// The pixels are dealt out in runs of kRunPixels to 2 ** part_bits blocks, so that each gets as much of every level.
// A block's pixels are numbered by slot.
struct GatherParams : Sampling<attention> {
  CornerOffsets* corners;           // for each sample
  Vector<float, kCorners>* shares;  // the corners' weights, and then the dot products of those inside the map
  Divisor samples_per_site;
  int part_bits;
  int slots;
};

}  // namespace jitops::kernels::deformable
