// Neighbouring lanes that share out one bin's samples, as a patch of kDown by kAcross that moves over the bin.
#pragma once

#include "roi_align_rotated/cells.cuh"
#include "roi_align_rotated/job.cuh"

namespace jitops::kernels::roi_align_rotated {

// A Bin here has at most one cell of channels.
template <class T, bool kPackedMap, int kDown = 4, int kAcross = 8>
struct Team {
  using Sum = Wide<T>;
  static constexpr int kLanes = kDown * kAcross;

  // For a whole warp.
  template <class Real>
  static void pool(const Problem& problem, const Job<Real>& job, const pooling::Bin& bin) {
    Cell<T> sums{};
    if (job.has_samples && channels_of(bin) > 0) {
      const Planes<T, kPackedMap> map(problem.map, job.roi.image, bin.first_channel, channels_of(bin));
      for_own_taps(problem, job.roi, bin,
                   [&](int offset, Sum weight) { add_scaled(sums, weight, map.load(0, offset)); });
    }
#pragma unroll
    for (int member = 0; member < kCellChannels<T>; ++member) {
      const Sum sum = team_sum(sums[member], kLanes);
      sums[member] = job.has_samples ? sum * static_cast<Sum>(job.roi.sample_weight()) : job.fill;
    }
    if (lane_index() % kLanes > 0 || channels_of(bin) == 0) return;
    pooled_of(problem, bin).store(0, offset_of(problem.pooled, bin.row, bin.column), sums);
  }

  template <class Real>
  static void spread(const Problem& problem, const Roi<Real>& roi, const pooling::Bin& bin) {
    const Planes<Sum, kPackedMap> sums(problem.map, roi.image, bin.first_channel, channels_of(bin));
    const Cell<T> grad = pooled_of(problem, bin).load(0, offset_of(problem.pooled, bin.row, bin.column));
    const auto sample_weight = static_cast<Sum>(roi.sample_weight());
    for_own_taps(problem, roi, bin, [&](int offset, Sum weight) {
      Cell<T> amounts{};
      add_scaled(amounts, weight * sample_weight, grad);
      sums.add(0, offset, amounts);
    });
  }

 private:
  static int channels_of(const pooling::Bin& bin) { return static_cast<int>(bin.end_channel - bin.first_channel); }

  static Planes<T, false> pooled_of(const Problem& problem, const pooling::Bin& bin) {
    return {problem.pooled, bin.roi, static_cast<int>(bin.first_channel), channels_of(bin)};
  }

  // Calls visit(offset, weight).
  template <class Real, class Visit>
  static void for_own_taps(const Problem& problem, const Roi<Real>& roi, const pooling::Bin& bin, const Visit& visit) {
    const auto visit_sample = [&](const Sample<Real>& down, const Sample<Real>& across) {
      for_each_neighbour<Sum>(down, across,
                              [&](int y, int x, Sum weight) { visit(offset_of(problem.map, y, x), weight); });
    };
    const Point<int> first{lane_index() % kAcross, lane_index() / kAcross % kDown};
    roi.for_each_sample(bin.row, bin.column, visit_sample, first, {kAcross, kDown});
  }
};

}  // namespace jitops::kernels::roi_align_rotated
