// roi_pool[k, c, p, q] = max over the bin of map[image of k, c]
#pragma once

#include "common/divisor.cuh"
#include "shared/pooling/whole_pixels.cuh"

namespace jitops::kernels::pooling {

struct RoiPoolProblem : Problem {
  View<4> max_of;  // in the backward pass, the features
  View<4> argmax;  // each winner's int32 offset within its plane, or -1; has data only if the caller keeps these
  bool unrounded;  // whether boxes are mmcv's

  void note_argmax(const Bin& bin, int64 channel, int64 offset) const {
    if (argmax.data != nullptr) *argmax.address<int>(bin.roi, channel, bin.row, bin.column) = static_cast<int>(offset);
  }

  template <class T>
  void note_empty(const Bin& bin) const {
    for (int64 channel = bin.first_channel; channel < bin.end_channel; ++channel) note_argmax(bin, channel, -1);
  }
};

inline constexpr int kPlaneThreads = 1024;

// For planes.cuh. In the backward pass, `map` is the gradient itself.
struct RoiPoolPlanesParams : RoiPoolProblem {
  Divisor width;    // of the map
  Divisor columns;  // of bins
  Divisor bins;     // of a roi
};

template <class T, class Real>
struct RoiPool {
  using Params = RoiPoolProblem;
  static constexpr int kBoxColumns = 5;
  static constexpr bool kPositionSensitive = false;
  SnappedBox<Real> snapped;

  struct Winner {
    Wide<T> value;
    int y;
    int x;
  };

  RoiPool(const Params& problem, const Real* box) : snapped(problem, box, /*includes_last=*/true, problem.unrounded) {}

  // The first of the largest pixels. Any number beats NaN.
  static Winner find_winner(const View<4>& features, const Window& window, int64 image, int64 channel) {
    Winner best{quiet_nan<Wide<T>>(), 0, 0};
    window.for_each_pixel([&](int y, int x) {
      const Wide<T> value = features.load<T>(image, channel, y, x);
      if (value > best.value || is_nan(best.value)) best = {value, y, x};
    });
    return best;
  }

  void pool(const Params& problem, const Bin& bin) const {
    const Window window = snapped.window(problem, bin);
    if (window.area() == 0) return bin.fill<T>(problem, 0);
    for (int64 channel = bin.first_channel; channel < bin.end_channel; ++channel) {
      const Winner winner = find_winner(problem.map, window, bin.image, channel);
      bin.store<T>(problem, channel, winner.value);
      problem.note_argmax(bin, channel, (winner.y * problem.map.size[3]) + winner.x);
    }
  }

  template <class Add>
  void spread(const Params& problem, const Bin& bin, const Add& add) const {
    if (problem.argmax.data != nullptr) return spread_as_noted(problem, bin, add);
    const Window window = snapped.window(problem, bin);
    if (window.area() == 0) return;
    for (int64 channel = bin.first_channel; channel < bin.end_channel; ++channel) {
      const Winner winner = find_winner(problem.max_of, window, bin.image, channel);
      add(problem.map.address<Wide<T>>(bin.image, channel, winner.y, winner.x), bin.gradient<T>(problem, channel));
    }
  }

  template <class Add>
  static void spread_as_noted(const Params& problem, const Bin& bin, const Add& add) {
    for (int64 channel = bin.first_channel; channel < bin.end_channel; ++channel) {
      int64 offset = *problem.argmax.address<int>(bin.roi, channel, bin.row, bin.column);
      if (offset < 0 || offset >= problem.map.size[2] * problem.map.size[3]) continue;
      const int64 x = peel(offset, problem.map.size[3]);
      add(problem.map.address<Wide<T>>(bin.image, channel, offset, x), bin.gradient<T>(problem, channel));
    }
  }
};

template <class T, class Real>
using RoiPoolForward = Forward<RoiPool, T, Real>;
template <class T, class Real>
using RoiPoolBackward = Backward<RoiPool, T, Real>;

}  // namespace jitops::kernels::pooling
