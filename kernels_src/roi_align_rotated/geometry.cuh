// Where roi_align_rotated's samples fall. A box is (image, cx, cy, width, height, radians).
//
// Bins and samples are roi_align's, for a box of that size around the origin. Each sample is then turned,
// and moved to the centre.
#pragma once

#include "common/rotation.cuh"
#include "shared/pooling/loops.cuh"

namespace jitops::kernels::roi_align_rotated {

using pooling::Axis;
using pooling::for_each_neighbour;
using pooling::Sample;
using pooling::SampleRange;

inline constexpr int kBoxColumns = 6;

struct Problem : pooling::Problem {
  int sampling_ratio;
  bool aligned;
  bool clockwise;
};

template <class Real>
struct Roi {
  int64 image;
  Point<Real> centre;
  Rotation<Real> rotation;
  Axis<Real> rows;
  Axis<Real> columns;

  Roi() = default;
  Roi(const Problem& problem, const Real* box)
      : image(static_cast<int64>(box[0])), rotation(Rotation<Real>::by_radians(problem.clockwise ? box[5] : -box[5])) {
    const auto scale = static_cast<Real>(problem.scale);
    const Real shift = problem.aligned ? 0.5 : 0;
    const auto axis = [&](Real side, int dimension) {
      const Real length = problem.aligned ? side * scale : larger<Real>(side * scale, 1);
      return Axis<Real>::make({-length / 2, length}, problem.pooled.size[dimension], problem.map.size[dimension],
                              problem.sampling_ratio);
    };
    centre = {(box[1] * scale) - shift, (box[2] * scale) - shift};
    rows = axis(box[4], 2);
    columns = axis(box[3], 3);
  }

  [[nodiscard]] bool has_samples() const {
    return rows.has_samples() && columns.has_samples() && is_finite(centre.x) && is_finite(centre.y) &&
           is_finite(rotation.sine);
  }

  [[nodiscard]] Real sample_weight() const { return 1 / (rows.samples * columns.samples); }

  // Calls visit(y, x) for a point in the box's own frame.
  template <class Visit>
  void sample(Point<Real> point, const Visit& visit) const {
    const Point<Real> turned = rotation.apply(point);
    visit(Sample<Real>::at(centre.y + turned.y, rows.size), Sample<Real>::at(centre.x + turned.x, columns.size));
  }

  // Visits a bin's samples in row-major order, or every `step`th from `first`.
  // Those far outside the map may be left out.
  template <class Visit>
  void for_each_sample(int row, int column, const Visit& visit, Point<int> first = {0, 0},
                       Point<int> step = {1, 1}) const {
    const SampleRange<Real> down = rows_near_map(row);
#pragma unroll 1
    for (int a = first.y; a < down.count; a += step.y) {
      const Real y = rows.position(row, down.first + static_cast<Real>(a));
      const SampleRange<Real> across = columns_near_map(column, y);
#pragma unroll 1
      for (int b = first.x; b < across.count; b += step.x) {
        sample({columns.position(column, across.first + static_cast<Real>(b)), y}, visit);
      }
    }
  }

 private:
  // Half the sides of the region in which samples count, and the way to its middle from the box's.
  [[nodiscard]] Point<Real> map_half() const {
    return {static_cast<Real>(columns.size + 1) / 2, static_cast<Real>(rows.size + 1) / 2};
  }
  [[nodiscard]] Point<Real> to_map() const { return {map_half().x - 1 - centre.x, map_half().y - 1 - centre.y}; }

  static SampleRange<Real> samples_around(Axis<Real> axis, int bin, Real middle, Real reach) {
    axis.start -= middle;
    if (!is_finite(axis.start)) return {};
    const int pixels = static_cast<int>(reach) + 1;
    return axis.samples_near(bin, {-pixels, pixels});
  }

  [[nodiscard]] SampleRange<Real> rows_near_map(int row) const {
    if (rows.has_few_samples()) return rows.samples_of(row);
    return samples_around(rows, row, rotation.undo(to_map()).y, rotation.reach(map_half()).y);
  }

  // A row of samples is cut to the map's columns or to its rows, whichever it crosses sooner. So the work
  // follows the map's area, however large the box and however thin the map.
  [[nodiscard]] SampleRange<Real> columns_near_map(int column, Real y) const {
    if (columns.has_few_samples()) return columns.samples_of(column);
    const auto [cosine, sine] = rotation;
    const Point<Real> half = map_half();
    const bool by_x = half.x * magnitude(sine) <= half.y * magnitude(cosine);
    const Real step = by_x ? cosine : sine;
    const Real way = by_x ? to_map().x + (y * sine) : to_map().y - (y * cosine);
    return samples_around(columns, column, way / step, (by_x ? half.x : half.y) / magnitude(step));
  }
};

}  // namespace jitops::kernels::roi_align_rotated
