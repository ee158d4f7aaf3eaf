// roi_pool and ps_roi_pool, whose boxes and bins are snapped to whole pixels.
//
//   roi_pool[k, c, p, q]    = max over the bin of map[image of k, c]
//   ps_roi_pool[k, c, p, q] = mean over the bin of map[image of k, (c * PH + p) * PW + q]
//
// Bin edges are rounded step by step as in torchvision's CPU kernels, and so alike on every device.
// mmcv's roi_pool snaps the bins alone.
#pragma once

#include "pooling/loops.cuh"

namespace jitops::kernels::pooling {

using roi_align::Span;

template <class Real>
struct SnappedAxis {
  Real start;      // added to a bin's edge after it is rounded...
  Real phase = 0;  // ...and this before
  Real bin_size;
  Real limit;

  // Without `includes_last`, a box loses its last pixel, and so does the map.
  SnappedAxis(Real low, Real high, double scale, int64 bins, int64 map_size, bool includes_last)
      : start(round_to_nearest(low * static_cast<Real>(scale))),
        limit(static_cast<Real>(includes_last ? map_size : larger<int64>(map_size - 1, 0))) {
    const Real length = round_to_nearest(high * static_cast<Real>(scale)) - start + (includes_last ? 1 : 0);
    bin_size = is_finite(length) ? larger<Real>(length, 1) / static_cast<Real>(bins) : 0;
  }

  SnappedAxis(roi_align::Interval<Real> unrounded, int64 bins, int64 map_size)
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

  SnappedBox(const Problem& problem, const Real* box, bool includes_last)
      : down(axis(problem, box[2], box[4], 2, includes_last)),
        across(axis(problem, box[1], box[3], 3, includes_last)) {}

  static SnappedAxis<Real> axis(const Problem& problem, Real low, Real high, int dimension, bool includes_last) {
    const int64 bins = problem.pooled.size[dimension];
    const int64 size = problem.map.size[dimension];
    if (!problem.unrounded) return {low, high, problem.scale, bins, size, includes_last};
    return {roi_align::Interval<Real>::inclusive(low, high, static_cast<Real>(problem.scale)), bins, size};
  }

  [[nodiscard]] Window window(const Problem& problem, const Bin& bin) const {
    return {down.pixels(bin.row, problem.map.size[2]), across.pixels(bin.column, problem.map.size[3])};
  }
};

template <class T, class Real>
struct RoiPool {
  static constexpr int kBoxColumns = 5;
  static constexpr bool kPositionSensitive = false;
  SnappedBox<Real> snapped;

  struct Winner {
    Wide<T> value;
    int y;
    int x;
  };

  RoiPool(const Problem& problem, const Real* box) : snapped(problem, box, true) {}

  // The first of the largest pixels. Any number beats NaN.
  static Winner find_winner(const View<4>& features, const Window& window, int64 image, int64 channel) {
    Winner best{quiet_nan<Wide<T>>(), 0, 0};
    window.for_each_pixel([&](int y, int x) {
      const Wide<T> value = features.load<T>(image, channel, y, x);
      if (value > best.value || is_nan(best.value)) best = {value, y, x};
    });
    return best;
  }

  void pool(const Problem& problem, const Bin& bin) const {
    const Window window = snapped.window(problem, bin);
    if (window.area() == 0) return bin.fill<T>(problem, 0);
    for (int64 channel = bin.first_channel; channel < bin.end_channel; ++channel) {
      const Winner winner = find_winner(problem.map, window, bin.image, channel);
      bin.store<T>(problem, channel, winner.value);
      bin.note_argmax(problem, channel, (winner.y * problem.map.size[3]) + winner.x);
    }
  }

  template <class Add>
  void spread(const Problem& problem, const Bin& bin, const Add& add) const {
    if (problem.argmax.data != nullptr) return spread_as_noted(problem, bin, add);
    const Window window = snapped.window(problem, bin);
    if (window.area() == 0) return;
    for (int64 channel = bin.first_channel; channel < bin.end_channel; ++channel) {
      const Winner winner = find_winner(problem.max_of, window, bin.image, channel);
      add(problem.map.address<Wide<T>>(bin.image, channel, winner.y, winner.x), bin.gradient<T>(problem, channel));
    }
  }

  template <class Add>
  static void spread_as_noted(const Problem& problem, const Bin& bin, const Add& add) {
    for (int64 channel = bin.first_channel; channel < bin.end_channel; ++channel) {
      int64 offset = *problem.argmax.address<int>(bin.roi, channel, bin.row, bin.column);
      if (offset < 0 || offset >= problem.map.size[2] * problem.map.size[3]) continue;
      const int64 x = peel(offset, problem.map.size[3]);
      add(problem.map.address<Wide<T>>(bin.image, channel, offset, x), bin.gradient<T>(problem, channel));
    }
  }
};

template <class T, class Real>
struct PsRoiPool {
  static constexpr int kBoxColumns = 5;
  static constexpr bool kPositionSensitive = true;
  SnappedBox<Real> snapped;

  PsRoiPool(const Problem& problem, const Real* box) : snapped(problem, box, false) {}

  void pool(const Problem& problem, const Bin& bin) const {
    const Window window = snapped.window(problem, bin);
    if (window.area() == 0) return bin.fill<T>(problem, 0);
    for (int64 channel = bin.first_channel; channel < bin.end_channel; ++channel) {
      const int64 plane = bin.own_plane(problem, channel);
      Wide<T> sum = 0;
      window.for_each_pixel([&](int y, int x) { sum += problem.map.load<T>(bin.image, plane, y, x); });
      bin.store<T>(problem, channel, sum / static_cast<Wide<T>>(window.area()));
    }
  }

  template <class Add>
  void spread(const Problem& problem, const Bin& bin, const Add& add) const {
    const Window window = snapped.window(problem, bin);
    if (window.area() == 0) return;
    for (int64 channel = bin.first_channel; channel < bin.end_channel; ++channel) {
      const int64 plane = bin.own_plane(problem, channel);
      const Wide<T> share = bin.gradient<T>(problem, channel) / static_cast<Wide<T>>(window.area());
      window.for_each_pixel([&](int y, int x) { add(problem.map.address<Wide<T>>(bin.image, plane, y, x), share); });
    }
  }
};

template <class T, class Real>
using RoiPoolForward = Forward<RoiPool, T, Real>;
template <class T, class Real>
using RoiPoolBackward = Backward<RoiPool, T, Real>;
template <class T, class Real>
using PsRoiPoolForward = Forward<PsRoiPool, T, Real>;
template <class T, class Real>
using PsRoiPoolBackward = Backward<PsRoiPool, T, Real>;

}  // namespace jitops::kernels::pooling
