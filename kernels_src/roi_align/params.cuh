// What the host tells the tuned kernels.
#pragma once

#include "common/divisor.cuh"
#include "roi_align/geometry.cuh"

namespace jitops::kernels::roi_align {

struct ForwardParams {
  Pooling pooling;
  int slab_channels;
  uint32* large_rois;  // if given, receives a count and then the rois that are left for teams.cuh
};

// Along an axis; any further tiles count as the last.
inline constexpr int kMostTiles = 1 << 16;

// The tiles of the backward gather that a roi may touch.
struct alignas(16) Footprint {
  int64 plane;      // image * kMaxLevels + level, or -1 for none
  uint16 first[2];  // down and across
  uint16 last[2];
};

struct GatherParams {
  Pooling pooling;
  Footprint* footprints;
  int tile_height;
  int tile_width;
};

inline constexpr int kTeamChannels = 4;
inline constexpr int kTeamBlockThreads = 128;

// A team has 2 ** down_bits rows of 2 ** across_bits lanes.
struct TeamShape {
  int down_bits;
  int across_bits;

  [[nodiscard]] constexpr int bits() const { return down_bits + across_bits; }
};

// Offsets within an image or a roi fit in 32 bits.
struct TeamParams {
  Pooling pooling;
  const uint32* large_rois;  // if given, a count and then the only rois to pool
  TeamShape shape;
  Divisor columns;
  Divisor rows;
  Divisor groups;
};

}  // namespace jitops::kernels::roi_align
