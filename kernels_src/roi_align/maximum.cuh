// The largest of a bin's samples, for mmcv's pooling by maximum.
#pragma once

#include "roi_align/geometry.cuh"

namespace jitops::kernels::roi_align {

// Unfused, because these values decide which sample wins.
template <class T, class Real>
Wide<T> interpolate(const View<4>& map, int64 image, int64 channel, const Sample<Real>& y, const Sample<Real>& x) {
  Wide<T> value = 0;
  for_each_neighbour<Wide<T>>(y, x, [&](int pixel_y, int pixel_x, Wide<T> weight) {
    value += weight * map.load<T>(image, channel, pixel_y, pixel_x);
  });
  return value;
}

// Where a sample lies, before it is clamped to the map.
template <class Real>
struct Winner {
  Real y;
  Real x;

  [[nodiscard]] Sample<Real> down(const Roi<Real>& roi) const { return Sample<Real>::at(y, roi.rows.size); }
  [[nodiscard]] Sample<Real> across(const Roi<Real>& roi) const { return Sample<Real>::at(x, roi.columns.size); }
};

// The first of the largest samples. Those outside the map compete as 0, and any number beats NaN.
template <class T, class Real>
Winner<Real> find_winner(const Roi<Real>& roi, const View<4>& map, int64 channel, int row, int column) {
  Winner<Real> winner{-infinity<Real>(), -infinity<Real>()};
  auto best = quiet_nan<Wide<T>>();
  const SampleRange<Real> down = roi.rows.samples_of(row);
  const SampleRange<Real> across = roi.columns.samples_of(column);
  for (int a = 0; a < down.count; ++a) {
    for (int b = 0; b < across.count; ++b) {
      const Winner<Real> rival{roi.rows.position(row, down.first + static_cast<Real>(a)),
                               roi.columns.position(column, across.first + static_cast<Real>(b))};
      const Wide<T> value = interpolate<T>(map, roi.image, channel, rival.down(roi), rival.across(roi));
      if (value > best || is_nan(best)) {
        best = value;
        winner = rival;
      }
    }
  }
  return winner;
}

// A winner's coordinate that was stored as a T. Where that rounded it, it is the bin's nearest sample.
template <class T, class Real>
Real recall(const Axis<Real>& axis, int bin, Real stored) {
  if constexpr (sizeof(T) < sizeof(Real)) {
    const Real number = round_down((stored - axis.bin_start(bin)) * axis.samples / axis.bin_size);
    if (is_finite(stored)) return axis.position(bin, is_nan(number) ? 0 : clamp<Real>(number, 0, axis.samples - 1));
  }
  return stored;
}

}  // namespace jitops::kernels::roi_align
