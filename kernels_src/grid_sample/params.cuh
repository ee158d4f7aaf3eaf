// What the host tells the tuned kernels.
#pragma once

#include "common/divisor.cuh"
#include "common/memory.cuh"
#include "grid_sample/geometry.cuh"

namespace jitops::kernels::grid_sample {

inline constexpr int kTileThreadBits = 8;
inline constexpr int kTileThreads = 1 << kTileThreadBits;

// Channels whose float32 sums fill one 32-byte sector, which is the unit in which a GPU adds atomically.
inline constexpr int kBundle = 8;

// A block owns a tile of one image's points, and a slab of channels. From its lowest bit up, a thread's
// index holds its lane, column, row and layer. Lanes and layers share a point and divide its channels.
struct Tiling {
  int lane_bits;
  int column_bits;
  int row_bits;
  int slab_channels;
  Divisor tiles_across;
  Divisor tiles_down;
  Divisor slabs;

  [[nodiscard]] constexpr int layer_shift() const { return lane_bits + column_bits + row_bits; }
  [[nodiscard]] constexpr int sharers() const { return kTileThreads >> (column_bits + row_bits); }

  // How far a sharer's thread is from the first of its point.
  [[nodiscard]] constexpr int thread_of(int sharer) const {
    return (sharer >> lane_bits << layer_shift()) + (sharer & ((1 << lane_bits) - 1));
  }
};

// Offsets within an image fit in 32 bits.
struct TiledParams {
  View<4> map;      // has sizes but no data if only the input's gradient is wanted
  View<4> sampled;  // the output, or its gradient
  View<4> grid;
  View<4> sums;  // of the input's gradient; in a bundled scatter, stride[1] leads to the next bundle
  View<4> grad_grid;
  Rules rules;
  Tiling tiling;
};

inline constexpr int kListThreads = 1024;

// Per thread and pass. The registers that these take also keep a second block, with another map, off the SM.
inline constexpr int kListPoints = 4;

// The grid and the output are contiguous.
struct ListParams {
  View<4> map;
  const void* grid;
  void* output;
  Rules rules;
  uint32 points;
  uint32 points_per_block;
  Divisor points_per_image;
};

// Likewise, and the map's columns are adjacent.
struct FlatParams {
  View<4> map;
  const void* grid;
  void* output;
  Rules rules;
  uint32 points;
  Divisor points_per_image;
};

// Pairs are for many channels. There a large block keeps a box's points together, and so their pixels in the L1 cache.
constexpr int flat_threads(bool paired) { return paired ? 768 : 128; }
inline constexpr int kFlatSlab = 8;

// The gradient is contiguous and aligned.
struct WindowParams {
  View<4> gradient;
  View<4> grad_output;
  View<4> grid;
  Rules rules;
  int64 elements;  // of the gradient
  Divisor channels;
  Divisor points_per_image;
  Divisor columns;
};

// How a kernel reads the map.
enum Reads : uint8 {
  read_singly,
  read_rows,      // singly, but the map's columns are adjacent
  read_channels,  // several channels of a pixel at once
};

// How the backward kernel adds to the input's gradient.
enum Scatter : uint8 {
  no_scatter,
  scatter_singly,
  scatter_bundled,  // several channels of a pixel at once
  scatter_runs,     // both columns of a bilinear stencil at once, within an aligned run of pixels
  scatter_merged,   // the taps of neighbouring points together, where they coincide
};

// From [N, C / kBundle, H * W, kBundle] to [N, C, H * W], both dense.
struct UnbundleParams {
  const void* sums;
  void* gradient;
  int plane_size;
};

}  // namespace jitops::kernels::grid_sample
