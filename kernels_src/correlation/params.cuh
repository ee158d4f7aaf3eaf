// What the host tells the tiled kernels, which correlate single pixels.
//
// A pixel meets only partners that are a whole number of steps away, so a map falls apart into interleaved lattices.
// A tile is 4 rows of 32 pixels, a step apart. If the columns' step is even, a row holds 16 pixels from each of two
// neighbouring lattices, its two phases, so that a step of 2 reads and writes whole cache lines.
#pragma once

#include "common/divisor.cuh"
#include "common/view.cuh"

namespace jitops::kernels::correlation {

inline constexpr int kTileRows = 4;
inline constexpr int kTileColumns = kWarpSize;
inline constexpr int kTileWarps = kTileRows;
inline constexpr int kTileThreads = kTileWarps * kWarpSize;

// Along a row. A thread of the forward kernel keeps four sums for each in registers.
inline constexpr int kMostDisplacements = 41;

struct TiledAxis {
  int pixels;
  int radius;
  int step;
  Divisor lattices;  // along a row, pairs of them if there are two phases
  Divisor tiles;     // in each
};

// From the fastest-changing up, a block's index holds its part, its tile's column and row, and its image.
struct Tiling {
  TiledAxis rows;
  TiledAxis columns;
  Divisor parts;
};

// Offsets within an image of the features fit in 32 bits. A part is kTileWarps rows of partners.
struct TiledForwardParams {
  Tiling tiling;
  View<4> input1;
  View<4> input2;
  View<5> products;
};

// gradient(c, p) = sum over displacements d of weights(d, p) * partners(c, p + d)
struct GradientTask {
  View<5> weights;
  View<4> partners;
  View<4> gradient;
};

// A part is a slab of channels in one of the tasks.
struct TiledBackwardParams {
  Tiling tiling;
  Divisor slabs;
  GradientTask tasks[2];
};

}  // namespace jitops::kernels::correlation
