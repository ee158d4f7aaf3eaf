// Hard voxelisation. Along each axis,
//
//   cell = floor((coordinate - low) / voxel size),  for 0 <= cell < round((high - low) / voxel size)
//
// Voxels are numbered in the order of their first points, and each keeps its first max_points points. A GPU gets that
// order without sorting the cloud, in five steps:
//
//   Insert  a hash table finds each cell's first point, and counts its points
//   Count   each tile of the cloud counts the first points in it, and takes room for their cells' lists of points
//   List    a sum over the tiles numbers the voxels, and the points join their lists in any order
//   Order   each point finds its place by counting the lower indices in its list
//   Gather  the voxels are written, with their padding
#pragma once

#include "common/view.cuh"

namespace jitops::kernels::voxelize {

inline constexpr int kPointThreads = 256;
inline constexpr int kTilePoints = 1024;
inline constexpr int kCellBits = 21;

// A cell's (z, y, x) in 21 bits each, under a 1, so that it is never kOutside.
using Cell = unsigned long long;  // as atomicCAS spells 64 bits
inline constexpr Cell kOutside = 0;

// Each of these is (x, y, z). They are rounded already to the type that the points are widened to.
struct Lattice {
  double low[3];
  double voxel_size[3];
  int cells[3];

  template <class Real>
  [[nodiscard]] Cell cell_of(const AnyFloatView<2>& points, int64 index) const {
    Real point[3];
    points.read_row(index, point);
    Cell cell = 1;
#pragma unroll
    for (int axis = 2; axis >= 0; --axis) {
      const Real steps = (point[axis] - static_cast<Real>(low[axis])) / static_cast<Real>(voxel_size[axis]);
      const bool is_inside = steps >= 0 && steps < static_cast<Real>(cells[axis]);
      if (!is_inside) return kOutside;
      cell = (cell << kCellBits) | static_cast<uint32>(steps);
    }
    return cell;
  }
};

inline void store_cell(const View<2>& cells, int64 voxel, Cell cell) {
  for (int column = 2; column >= 0; --column, cell >>= kCellBits) {
    *cells.address<int64>(voxel, column) = static_cast<int64>(cell % (1 << kCellBits));
  }
}

// Of the hash table. It starts as zeros.
struct alignas(16) Slot {
  Cell cell;
  int first_from_end;  // the number of points less the first one's index, so that any point exceeds the zero
  int count;
};

// What is known of each point.
struct Member {
  int slot;     // -1 if the point is outside the range
  int arrival;  // how many points of its cell reached the table before it
  int first;    // its cell's first point
};

// The list of a cell's points. It is stored under the index of the first.
struct PointList {
  int start;
  int count;
  int voxel;  // counted within its tile, until List has run
};

// These start as zeros, too.
struct Totals {
  int64 voxels;
  int listed;
};

struct Voxelization {
  AnyFloatView<2> points;
  Lattice lattice;
  View<3> voxels;
  View<2> cells;
  View<1> counts;

  Slot* table;
  uint32 slots;
  Totals* totals;
  Member* members;
  PointList* lists;
  int* tile_voxels;
  int* listed;   // every list, in order of arrival
  int* ordered;  // the same, with the points that are kept in index order
  int* starts;   // of each voxel's list

  [[nodiscard]] int point_count() const { return static_cast<int>(points.size[0]); }
  [[nodiscard]] int64 max_voxels() const { return voxels.size[0]; }
  [[nodiscard]] int max_points() const { return static_cast<int>(voxels.size[1]); }

  // Fills one place in a voxel with a point, or with zeros if `index` is negative.
  template <class T>
  void fill(int64 voxel, int64 place, int64 index) const {
    for (int64 feature = 0; feature < points.size[1]; ++feature) {
      *voxels.address<T>(voxel, place, feature) = index < 0 ? T{} : *points.address<T>(index, feature);
    }
  }
};

}  // namespace jitops::kernels::voxelize
