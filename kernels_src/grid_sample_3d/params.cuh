// What the host tells the tuned kernels.
#pragma once

#include "common/divisor.cuh"
#include "grid_sample_3d/geometry.cuh"

namespace jitops::kernels::grid_sample_3d {

inline constexpr int kTileThreads = 256;

// A block owns a box of one image's points, its tile, and a slab of channels. From its lowest bit up, a thread's index
// holds its side, if two lanes share each point, and then its column, row and slice.
struct Tiling {
  Triple<int> bits;
  Triple<int> extent;
  Triple<int> spacing;  // between the points of one thread, which lie along one axis
  Triple<Divisor> tiles;
  Divisor slabs;
  int slab_channels;
};

// How a kernel reads the volume.
enum Reads : uint8 {
  read_singly,
  read_rows,      // singly, but the volume's columns are adjacent
  read_channels,  // several channels of a voxel at once
};

// Of a cell, the cube between eight voxels. They are numbered like a stencil's taps.
inline constexpr int kCorners = 8;

// The points that a cell's list holds: eight times what it gets where there are as many points as voxels.
inline constexpr uint32 kCellSlots = 8;

struct alignas(16) Listed {
  int point;               // within its image
  Triple<float> fraction;  // of the way from the cell's corner 0
};

// Which points lie in each cell. Cells are numbered through the whole batch, and include those around a volume's faces.
struct CellLists {
  uint32* counts;   // [cells]
  Listed* slots;    // [kCellSlots, cells]
  bool* spilled;    // [images, points]: whether a point found its cell's slots full
  float* products;  // [images, kCorners, points]
  uint32 cells;
  uint32 points_per_image;
  Triple<uint32> cells_along;

  // The one whose corner 0 is the voxel (z, y, x).
  [[nodiscard]] uint32 cell(uint32 image, int z, int y, int x) const {
    return (((((image * cells_along[2]) + z + 1) * cells_along[1]) + y + 1) * cells_along[0]) + x + 1;
  }
  [[nodiscard]] Listed& slot(uint32 cell, uint32 number) const { return slots[(number * cells) + cell]; }
  [[nodiscard]] bool& has_spilled(uint32 image, uint32 point) const {
    return spilled[(image * points_per_image) + point];
  }
  [[nodiscard]] float& product(uint32 image, int corner, uint32 point) const {
    return products[(((image * kCorners) + corner) * points_per_image) + point];
  }
};

// Offsets within an image fit in 32 bits.
struct TiledParams {
  View<5> volume;   // has sizes but no data if only the input's gradient is wanted
  View<5> sampled;  // the output, or its gradient
  View<5> grid;
  View<5> sums;  // of the input's gradient
  View<5> grad_grid;
  Rules rules;
  Tiling tiling;
  CellLists lists;  // for the gather alone
};

}  // namespace jitops::kernels::grid_sample_3d
