// roi_align_rotated for any sizes and strides, on a GPU or the CPU. geometry.cuh has the formula.
#pragma once

#include "roi_align_rotated/geometry.cuh"

namespace jitops::kernels::roi_align_rotated {

using pooling::kChannelGroup;

// A Bin has at most kChannelGroup channels.
template <class T, class Real>
struct Method {
  using Params = Problem;
  static constexpr int kBoxColumns = roi_align_rotated::kBoxColumns;
  static constexpr bool kPositionSensitive = false;
  Roi<Real> roi;

  Method(const Problem& problem, const Real* box) : roi(problem, box) {}

  void pool(const Problem& problem, const pooling::Bin& bin) const {
    if (!roi.has_samples()) return bin.fill<T>(problem, 0);
    const auto means = pooling::average_bin<T, kChannelGroup>(roi, problem.map, bin.first_channel, bin.row, bin.column);
#pragma unroll
    for (int member = 0; member < kChannelGroup; ++member) {
      if (bin.first_channel + member < bin.end_channel)
        bin.store<T>(problem, bin.first_channel + member, means[member]);
    }
  }

  template <class Add>
  void spread(const Problem& problem, const pooling::Bin& bin, const Add& add) const {
    using Sum = Wide<T>;
    if (!roi.has_samples()) return;
    const int64 channels = bin.end_channel - bin.first_channel;
    Sum shares[kChannelGroup]{};
#pragma unroll
    for (int member = 0; member < kChannelGroup; ++member) {
      if (member >= channels) break;
      shares[member] = bin.gradient<T>(problem, bin.first_channel + member) * static_cast<Sum>(roi.sample_weight());
    }
    roi.for_each_sample(bin.row, bin.column, [&](const Sample<Real>& down, const Sample<Real>& across) {
      for_each_neighbour<Sum>(down, across, [&](int y, int x, Sum weight) {
        Sum* const sums = problem.map.address<Sum>(bin.image, bin.first_channel, y, x);
#pragma unroll
        for (int member = 0; member < kChannelGroup; ++member) {
          if (member < channels) add(sums + (member * problem.map.stride[1]), weight * shares[member]);
        }
      });
    });
  }
};

template <class T, class Real>
using Forward = pooling::Forward<Method, T, Real>;
template <class T, class Real>
using Backward = pooling::Backward<Method, T, Real>;

}  // namespace jitops::kernels::roi_align_rotated
