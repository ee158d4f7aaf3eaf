// roi_align_rotated for any sizes and strides, on a GPU or the CPU. geometry.cuh has the formula.
#pragma once

#include "roi_align/bins.cuh"
#include "roi_align_rotated/geometry.cuh"

namespace jitops::kernels::roi_align_rotated {

using roi_align::kChannelGroup;

// For the tuned kernels, which the host cannot include. A block's slab is so many 16-byte cells of channels:
// narrower ones repeat the geometry more often, and wider ones keep more planes in use than the cache holds.
inline constexpr int kBlockThreads = 256;
inline constexpr int kForwardCells = 16;
inline constexpr int kBackwardCells = 8;

// Spreads the gradient of a Bin of at most kCount channels, through add(address, amount).
template <class T, int kCount, class Real, class Add>
void spread_bin(const Problem& problem, const Roi<Real>& roi, const pooling::Bin& bin, const Add& add) {
  using Sum = Wide<T>;
  const int64 channels = bin.end_channel - bin.first_channel;
  Sum shares[kCount]{};
#pragma unroll
  for (int member = 0; member < kCount; ++member) {
    if (member >= channels) break;
    shares[member] = bin.gradient<T>(problem, bin.first_channel + member) * static_cast<Sum>(roi.sample_weight());
  }
  roi.for_each_sample(bin.row, bin.column, [&](const Sample<Real>& down, const Sample<Real>& across) {
    for_each_neighbour<Sum>(down, across, [&](int y, int x, Sum weight) {
      Sum* const sums = problem.map.address<Sum>(bin.image, bin.first_channel, y, x);
#pragma unroll
      for (int member = 0; member < kCount; ++member) {
        if (member < channels) add(sums + (member * problem.map.stride[1]), weight * shares[member]);
      }
    });
  });
}

// A Bin has at most kChannelGroup channels.
template <class T, class Real>
struct Method {
  static constexpr int kBoxColumns = roi_align_rotated::kBoxColumns;
  static constexpr bool kPositionSensitive = false;
  Roi<Real> roi;

  Method(const Problem& problem, const Real* box) : roi(problem, box) {}

  void pool(const Problem& problem, const pooling::Bin& bin) const {
    if (!roi.has_samples()) return bin.fill<T>(problem, 0);
    const auto means =
        roi_align::average_bin<T, kChannelGroup>(roi, problem.map, bin.first_channel, bin.row, bin.column);
#pragma unroll
    for (int member = 0; member < kChannelGroup; ++member) {
      if (bin.first_channel + member < bin.end_channel)
        bin.store<T>(problem, bin.first_channel + member, means[member]);
    }
  }

  template <class Add>
  void spread(const Problem& problem, const pooling::Bin& bin, const Add& add) const {
    if (roi.has_samples()) spread_bin<T, kChannelGroup>(problem, roi, bin, add);
  }
};

template <class T, class Real>
using Forward = pooling::Forward<Method, T, Real>;
template <class T, class Real>
using Backward = pooling::Backward<Method, T, Real>;

}  // namespace jitops::kernels::roi_align_rotated
