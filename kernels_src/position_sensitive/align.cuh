// ps_roi_align[k, c, p, q] = aligned roi_align[k, (c * PH + p) * PW + q, p, q]
#pragma once

#include "shared/pooling/loops.cuh"

namespace jitops::kernels::pooling {

struct PsRoiAlignProblem : Problem {
  int sampling_ratio;
};

template <class T, class Real>
struct PsRoiAlign {
  using Params = PsRoiAlignProblem;
  using Sum = Wide<T>;
  static constexpr int kBoxColumns = 5;
  static constexpr bool kPositionSensitive = true;
  Roi<Real> roi{};

  PsRoiAlign(const Params& problem, const Real* box) {
    const auto axis = [&](Real low, Real high, int dimension) {
      const auto interval = Interval<Real>::on_map(low, high, static_cast<Real>(problem.scale), true);
      return Axis<Real>::make(interval, problem.pooled.size[dimension], problem.map.size[dimension],
                              problem.sampling_ratio);
    };
    roi.image = static_cast<int64>(box[0]);
    roi.rows = axis(box[2], box[4], 2);
    roi.columns = axis(box[1], box[3], 3);
    roi.has_samples = roi.rows.has_samples() && roi.columns.has_samples();
  }

  void pool(const Problem& problem, const Bin& bin) const {
    if (!roi.has_samples) return bin.fill<T>(problem, 0);
    for (int64 channel = bin.first_channel; channel < bin.end_channel; ++channel) {
      const int64 plane = bin.own_plane(problem, channel);
      bin.store<T>(problem, channel, average_bin<T, 1>(roi, problem.map, plane, bin.row, bin.column)[0]);
    }
  }

  template <class Add>
  void spread(const Problem& problem, const Bin& bin, const Add& add) const {
    if (!roi.has_samples) return;
    for (int64 channel = bin.first_channel; channel < bin.end_channel; ++channel) {
      const int64 plane = bin.own_plane(problem, channel);
      const Sum share = bin.gradient<T>(problem, channel) * static_cast<Sum>(roi.sample_weight());
      roi.for_each_sample(bin.row, bin.column, [&](const Sample<Real>& sample_y, const Sample<Real>& sample_x) {
        for_each_neighbour<Sum>(sample_y, sample_x, [&](int y, int x, Sum weight) {
          add(problem.map.address<Sum>(bin.image, plane, y, x), weight * share);
        });
      });
    }
  }
};

template <class T, class Real>
using PsRoiAlignForward = Forward<PsRoiAlign, T, Real>;
template <class T, class Real>
using PsRoiAlignBackward = Backward<PsRoiAlign, T, Real>;

}  // namespace jitops::kernels::pooling
