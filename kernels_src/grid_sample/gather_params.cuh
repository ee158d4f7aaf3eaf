// What the host tells the kernels of the backward gather, which inverse.cuh describes.
#pragma once

#include "grid_sample/params.cuh"

namespace jitops::kernels::grid_sample {

// Of a cell, numbered row by row like a bilinear stencil's taps.
inline constexpr int kCorners = 4;

// The points that a cell's list holds: four times what it gets where there are as many points as pixels.
inline constexpr uint32 kCellSlots = 4;

struct alignas(16) Listed {
  uint32 point;  // within its image
  uint32 cell;
  float down;  // from the cell's corner 0
  float across;

  [[nodiscard]] float weight(int corner) const {
    return (corner < 2 ? 1 - down : down) * (corner % 2 == 0 ? 1 - across : across);
  }
};

struct SpillTotals {
  uint32 spills;
  uint32 full_cells;
};

// Which points lie in each cell. Cells are numbered through the whole batch, and include those around a map's edge.
struct Inverse {
  SpillTotals* totals;
  uint32* counts;  // [cells]
  Listed* slots;   // [kCellSlots + 1, cells]; the last one's `point` is the cell's number among those that spilled
  Listed* spills;
  float* sums;      // [cells that spilled, kCorners, channels]
  float* products;  // [images, kCorners, points]
  uint32 cells;
  uint32 points_per_image;
  int channels;
  Divisor cells_across;
  Divisor cells_down;

  // The one whose corner 0 is the pixel (y, x).
  [[nodiscard]] uint32 cell(uint32 image, int y, int x) const {
    return (((image * cells_down.value) + y + 1) * cells_across.value) + x + 1;
  }
  [[nodiscard]] Listed& slot(uint32 cell, uint32 number) const { return slots[(number * cells) + cell]; }

  [[nodiscard]] float* spilled_sums(uint32 cell, int corner) const {
    return sums + (((uint64{slot(cell, kCellSlots).point} * kCorners) + corner) * channels);
  }

  [[nodiscard]] float& product(uint32 image, int corner, uint32 point) const {
    return products[(((image * kCorners) + corner) * points_per_image) + point];
  }
};

// Channels that a thread of the gather takes at a time, and the threads that share a pixel.
inline constexpr int kGatherChunk = 8;
constexpr int gather_sharer_bits(bool vector_maps) { return vector_maps ? 2 : 1; }

// `sums` is the input's gradient itself. In `sampled`, stride[3] leads through a whole image.
struct GatherParams : TiledParams {
  Tiling pixel_tiling;
  Inverse inverse;
};

}  // namespace jitops::kernels::grid_sample
