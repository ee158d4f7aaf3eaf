// ps_roi_pool[k, c, p, q] = mean over the bin of map[image of k, (c * PH + p) * PW + q]
#pragma once

#include "shared/pooling/whole_pixels.cuh"

namespace jitops::kernels::pooling {

template <class T, class Real>
struct PsRoiPool {
  using Params = Problem;
  static constexpr int kBoxColumns = 5;
  static constexpr bool kPositionSensitive = true;
  SnappedBox<Real> snapped;

  PsRoiPool(const Problem& problem, const Real* box)
      : snapped(problem, box, /*includes_last=*/false, /*unrounded=*/false) {}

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
using PsRoiPoolForward = Forward<PsRoiPool, T, Real>;
template <class T, class Real>
using PsRoiPoolBackward = Backward<PsRoiPool, T, Real>;

}  // namespace jitops::kernels::pooling
