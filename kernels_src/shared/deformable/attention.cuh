// Multi-scale deformable attention: a place is a query, and has a few points on each level of a pyramid.
//
//   y = location.y * height - 0.5,  x = location.x * width - 0.5,  scale = the attention weight
#pragma once

#include "shared/deformable/sample.cuh"

namespace jitops::kernels::deformable {

// The pyramid's layout lives on the device, so it is checked wherever it is read.
struct Levels {
  View<2> shapes;
  View<1> starts;
  int64 pixels;

  template <class Index>
  [[nodiscard]] int64 side(Index level, int axis) const {
    return static_cast<const int64*>(shapes.data)[shapes.offset_as<Index>(level, axis)];
  }

  template <class Index>
  [[nodiscard]] int64 start(Index level) const {
    return static_cast<const int64*>(starts.data)[starts.offset_as<Index>(level)];
  }

  // Invalid unless it lies within the pixels.
  template <class Index>
  [[nodiscard]] Plane<Index> plane(Index level) const {
    const auto height = static_cast<uint64>(side(level, 0));
    const auto width = static_cast<uint64>(side(level, 1));
    const auto first = static_cast<uint64>(start(level));
    const auto end = static_cast<uint64>(pixels);
    const uint64 area = uint64{static_cast<uint32>(height)} * static_cast<uint32>(width);
    if ((height | width) >= kMaxSide || first > end || first + area > end) return {-1, 0, 0};
    return {static_cast<Index>(first), static_cast<int>(height), static_cast<int>(width)};
  }
};

template <>
struct Points<attention> {
  static constexpr bool kSummed = true;

  Levels levels;
  Extent per_level;
  AnyFloatView<6> positions;  // [image, query, head, level, point, (x, y)]
  AnyFloatView<5> scales;
  AnyFloatView<6> grad_positions;  // each null unless wanted
  AnyFloatView<5> grad_scales;
  bool paired;  // each (x, y) moves as one, in the positions and in their gradient
  LowestPosition lowest;

  // An encoder has one query for each pixel, and each looks mostly near its own.
  [[nodiscard]] int reorder(int query, int queries) const {
    if (queries != levels.pixels) return query;
    int first = 0;
#pragma unroll 1
    for (int level = 0; level < static_cast<int>(levels.starts.size[0]); ++level) {
      const Plane<int> plane = levels.plane<int>(level);
      const int area = plane.height * plane.width;
      if (area > queries - first) break;
      if (query < first + area) return first + in_bands(query - first, plane.width, area);
      first += area;
    }
    return query;
  }

  template <class Sum, class Real, class Index>
  [[nodiscard]] Point<Sum, Real> read(const Site<Index>& site, Index number) const {
    const Index x = offset_in(positions, site, number, 0);
    auto point = positions.with_data([&]<class U>(const U* first) {
      const auto pair = paired
                            ? unpack<U, 2>(load_streaming<2>(first + x))
                            : Vector<Wide<U>, 2>{widen(first[x]), widen(first[offset_in(positions, site, number, 1)])};
      return Point<Sum, Real>{static_cast<Real>(pair[1]), static_cast<Real>(pair[0]), 0};
    });
    point.scale = scales.read_at<Sum>(offset_in(scales, site, number));
    return point;
  }

  template <class Sum, class Real, class Index>
  [[nodiscard]] Sample<Sum, Index> locate(const Site<Index>& /*site*/, Index number,
                                          const Point<Sum, Real>& point) const {
    return locate_on(plane_of(number), point);
  }

  template <class Sum, class Real, class Index>
  [[nodiscard]] Sample<Sum, Index> locate_on(const Plane<Index>& plane, const Point<Sum, Real>& point) const {
    return Sample<Sum, Index>::at(plane, lowest, (point.y * static_cast<Real>(plane.height)) - Real{0.5},
                                  (point.x * static_cast<Real>(plane.width)) - Real{0.5}, point.scale);
  }

  template <class Sum, class Index>
  void store(const Site<Index>& site, Index number, SampleGradient<Sum> gradient) const {
    if (grad_positions.data != nullptr) {
      const Plane<Index> plane = plane_of(number);
      grad_positions.with_data([&]<class U>(U* first) {
        const Vector<Wide<U>, 2> pair{static_cast<Wide<U>>(gradient.x * static_cast<Sum>(plane.width)),
                                      static_cast<Wide<U>>(gradient.y * static_cast<Sum>(plane.height))};
        U* x = first + offset_in(grad_positions, site, number, 0);
        if (paired) return store_streaming(x, pair);
        *x = narrow<U>(pair[0]);
        first[offset_in(grad_positions, site, number, 1)] = narrow<U>(pair[1]);
      });
    }
    if (grad_scales.data != nullptr) grad_scales.write_at(gradient.scale, offset_in(grad_scales, site, number));
  }

 private:
  template <class Index>
  [[nodiscard]] Plane<Index> plane_of(Index number) const {
    per_level.peel(number);
    return levels.plane(number);
  }

  template <int kRank, class Index, class... Axis>
  [[nodiscard]] Index offset_in(const View<kRank>& view, const Site<Index>& site, Index level, Axis... axis) const {
    const Index point = per_level.peel(level);
    return view.template offset_as<Index>(site.image, site.place, site.head, level, point, axis...);
  }
};

}  // namespace jitops::kernels::deformable
