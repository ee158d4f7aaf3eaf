// Where polylines cross given rows or columns. An item is one location on one lane.
//
//   output = (1 - f) * value[i] + f * value[i - 1],  f = |key[i] - location| / |key[i] - key[i - 1]|
//
// for the last segment i whose keys enclose the location and that has no negative coordinate; or else -1.
#pragma once

#include "common/view.cuh"

namespace jitops::kernels::lane_interp {

struct Lanes {
  View<4> points;
  AnyFloatView<1> locations;
  View<4> output;
  int key_axis;  // 0 if locations are x values, 1 if they are y values
};

template <class T, class Real>
struct Interpolate {
  using Params = Lanes;

  struct Point {
    Real key;
    Real value;

    [[nodiscard]] bool is_missing() const { return key < 0 || value < 0; }
  };

  static Real value_at(const Lanes& lanes, int64 image, int64 lane, Real location) {
    const auto point = [&](int64 index) {
      return Point{lanes.points.load<T>(image, lane, index, lanes.key_axis),
                   lanes.points.load<T>(image, lane, index, 1 - lanes.key_axis)};
    };
    for (int64 segment = lanes.points.size[2] - 1; segment > 0; --segment) {
      const Point start = point(segment - 1);
      const Point end = point(segment);
      // Compared one by one, since a product of differences can underflow to zero.
      const bool encloses =
          (start.key <= location && location <= end.key) || (end.key <= location && location <= start.key);
      if (!encloses || start.is_missing() || end.is_missing()) continue;
      if (start.key == end.key) return end.value;
      const Real fraction = (end.key - location) / (end.key - start.key);
      return ((1 - fraction) * end.value) + (fraction * start.value);
    }
    return -1;
  }

  static void item(const Lanes& lanes, int64 index) {
    const View<4>& output = lanes.output;
    const int64 query = peel(index, output.size[2]);
    const int64 lane = peel(index, output.size[1]);
    const auto location = lanes.locations.read<Real>(query);
    const Real value = value_at(lanes, index, lane, location);
    output.store<T>(static_cast<Wide<T>>(location), index, lane, query, lanes.key_axis);
    output.store<T>(static_cast<Wide<T>>(value), index, lane, query, 1 - lanes.key_axis);
  }
};

}  // namespace jitops::kernels::lane_interp
