// roi_pool and ps_roi_pool, whose boxes and bins are snapped to whole pixels.
//
// Bin edges are rounded step by step as in torchvision's CPU kernels, and so alike on every device.
// mmcv's roi_pool snaps the bins alone.
#pragma once

#include "shared/pooling/loops.cuh"

namespace jitops::kernels::pooling {

template <class Real>
struct SnappedAxis {
  Real start;      // added to a bin's edge after it is rounded...
  Real phase = 0;  // ...and this before
  Real bin_size;
  Real limit;

  SnappedAxis() = default;

  // Without `includes_last`, a box loses its last pixel, and so does the map.
  SnappedAxis(Real low, Real high, double scale, int64 bins, int64 map_size, bool includes_last)
      : start(round_to_nearest(low * static_cast<Real>(scale))),
        limit(static_cast<Real>(includes_last ? map_size : larger<int64>(map_size - 1, 0))) {
    const Real length = round_to_nearest(high * static_cast<Real>(scale)) - start + (includes_last ? 1 : 0);
    bin_size = is_finite(length) ? larger<Real>(length, 1) / static_cast<Real>(bins) : 0;
  }

  SnappedAxis(Interval<Real> unrounded, int64 bins, int64 map_size)
      : start(0),
        phase(unrounded.start),
        bin_size(is_finite(unrounded.length) ? unrounded.length / static_cast<Real>(bins) : 0),
        limit(static_cast<Real>(map_size)) {}

  [[nodiscard]] Span pixels(int bin, int64 map_size) const {
    if (bin_size == 0) return {0, 0};
    // Clamped again as an integer, since a float may round a large map's size upwards.
    const auto on_map = [&](Real offset) {
      return static_cast<int>(smaller(static_cast<int64>(clamp<Real>(start + offset, 0, limit)), map_size));
    };
    return {on_map(round_down(phase + (static_cast<Real>(bin) * bin_size))),
            on_map(round_up(phase + (static_cast<Real>(bin + 1) * bin_size)))};
  }
};

struct Window {
  Span rows;
  Span columns;

  [[nodiscard]] int64 area() const { return int64{rows.end - rows.first} * (columns.end - columns.first); }

  template <class Visit>
  void for_each_pixel(const Visit& visit) const {
    for (int y = rows.first; y < rows.end; ++y) {
      for (int x = columns.first; x < columns.end; ++x) visit(y, x);
    }
  }
};

template <class Real>
struct SnappedBox {
  SnappedAxis<Real> down;
  SnappedAxis<Real> across;

  SnappedBox() = default;
  SnappedBox(const Problem& problem, const Real* box, bool includes_last, bool unrounded)
      : down(axis(problem, box[2], box[4], 2, includes_last, unrounded)),
        across(axis(problem, box[1], box[3], 3, includes_last, unrounded)) {}

  static SnappedAxis<Real> axis(const Problem& problem, Real low, Real high, int dimension, bool includes_last,
                                bool unrounded) {
    const int64 bins = problem.pooled.size[dimension];
    const int64 size = problem.map.size[dimension];
    if (!unrounded) return {low, high, problem.scale, bins, size, includes_last};
    return {Interval<Real>::inclusive(low, high, static_cast<Real>(problem.scale)), bins, size};
  }

  [[nodiscard]] Window window(const Problem& problem, const Bin& bin) const {
    return {down.pixels(bin.row, problem.map.size[2]), across.pixels(bin.column, problem.map.size[3])};
  }
};

}  // namespace jitops::kernels::pooling
