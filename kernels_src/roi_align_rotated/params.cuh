// What the host must know of the tuned kernels, which it cannot include.
#pragma once

#include "roi_align_rotated/geometry.cuh"

namespace jitops::kernels::roi_align_rotated {

// A block's slab is so many 16-byte cells of channels: narrower ones repeat the geometry more often, and wider ones
// keep more planes in use than the cache holds.
inline constexpr int kBlockThreads = 256;
inline constexpr int kForwardCells = 16;
inline constexpr int kBackwardCells = 8;

// For direct.cuh.
inline constexpr int kDirectThreads = 128;
inline constexpr int kDirectSide = 2;  // of a square team

// For shares.cuh and gather.cuh. A run is so many pixels, numbered through all rows and images.
inline constexpr int kRun = 4;
inline constexpr int kTileRuns = kBlockThreads / kWarpSize;
inline constexpr int kListThreads = 128;
inline constexpr int kMaxListedRatio = 2;
inline constexpr int kMaxBinTaps = 4 * kMaxListedRatio * kMaxListedRatio;

using RunWeights = Vector<float, kRun>;

struct alignas(8) ShareList {
  uint32 first;
  uint32 end;
};

// A share is what one bin gives to one run.
struct Listing {
  Problem problem;
  ShareList* lists;  // by run, padded to whole blocks; zeros at first
  uint32* total;     // likewise
  uint32* sources;   // by share: where its bin starts in the gradient; null while shares are only counted
  RunWeights* weights;
};

}  // namespace jitops::kernels::roi_align_rotated
