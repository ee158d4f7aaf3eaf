// rroi_align for any sizes and strides, on a GPU or the CPU. geometry.cuh has the formula.
#pragma once

#include "rroi_align/geometry.cuh"

namespace jitops::kernels::rroi_align {

struct NotingProblem : Problem {
  // Each bin's position, of type T, or 0. They have data only if the caller keeps them between the passes.
  View<4> sample_y;
  View<4> sample_x;

  template <class T>
  void note_position(const pooling::Bin& bin, Wide<T> y, Wide<T> x) const {
    if (sample_y.data == nullptr) return;
    for (int64 channel = bin.first_channel; channel < bin.end_channel; ++channel) {
      sample_y.store<T>(y, bin.roi, channel, bin.row, bin.column);
      sample_x.store<T>(x, bin.roi, channel, bin.row, bin.column);
    }
  }

  template <class T>
  void note_empty(const pooling::Bin& bin) const {
    note_position<T>(bin, 0, 0);
  }
};

template <class T, class Real>
struct Method {
  using Params = NotingProblem;
  using Sum = Wide<T>;
  using Bin = pooling::Bin;
  static constexpr int kBoxColumns = rroi_align::kBoxColumns;
  static constexpr bool kPositionSensitive = false;
  // Channels that are all loaded before any is stored, so that the loads overlap.
  static constexpr int kBatch = 8;
  Lattice<Real> lattice;

  Method(const Params& problem, const Real* box) : lattice(problem, box) {}

  // Calls visit(channel's place in the batch, offset from the first channel's first tap).
  template <class Visit>
  static void for_each_tap(const View<4>& map, const Sample& sample, int64 channels, const Visit& visit) {
#pragma unroll
    for (int tap = 0; tap < 4; ++tap) {
      const int down = tap / 2;
      const int across = tap % 2;
#pragma unroll
      for (int member = 0; member < kBatch; ++member) {
        if (member >= channels || !sample.has_tap(down, across)) continue;
        visit(member, (member * map.stride[1]) + (down * map.stride[2]) + (across * map.stride[3]));
      }
    }
  }

  void pool(const Params& problem, const Bin& bin) const {
    const Position<Real> position = lattice.position(problem.map, bin.row, bin.column);
    problem.note_position<T>(bin, static_cast<Sum>(position.twice_y / 2), static_cast<Sum>(position.twice_x / 2));
    const Sample sample = position.sample(problem.map);
    // Empty samples take this path too, so that a warp stores whole sectors at once.
    for (int64 first = bin.first_channel; first < bin.end_channel; first += kBatch) {
      const int64 channels = bin.end_channel - first;
      Sum sums[kBatch]{};
      if (!sample.is_empty()) {
        const T* corner = problem.map.address<T>(bin.image, first, sample.rows.first, sample.columns.first);
        for_each_tap(problem.map, sample, channels, [&](int member, int64 offset) {
          sums[member] = multiply_add(Sum{sample.weight()}, widen(corner[offset]), sums[member]);
        });
      }
      T* result = problem.pooled.address<T>(bin.roi, first, bin.row, bin.column);
#pragma unroll
      for (int member = 0; member < kBatch; ++member) {
        if (member < channels) result[member * problem.pooled.stride[1]] = narrow<T>(sums[member]);
      }
    }
  }

  // The original's backward pass, which also skips the last row and column. All channels have one position.
  [[nodiscard]] Sample noted_sample(const Params& problem, const Bin& bin) const {
    if (!lattice.is_active(bin.column)) return {};
    const auto twice = [&](const View<4>& noted) { return 2 * noted.load<T>(bin.roi, 0, bin.row, bin.column); };
    return Position<Sum>{twice(problem.sample_y), twice(problem.sample_x)}.sample(problem.map, 1);
  }

  template <class Add>
  void spread(const Params& problem, const Bin& bin, const Add& add) const {
    const bool is_noted = problem.sample_y.data != nullptr;
    const Sample sample = is_noted ? noted_sample(problem, bin) : lattice.sample(problem.map, bin.row, bin.column);
    if (sample.is_empty()) return;
    for (int64 first = bin.first_channel; first < bin.end_channel; first += kBatch) {
      const int64 channels = bin.end_channel - first;
      Sum shares[kBatch]{};
#pragma unroll
      for (int member = 0; member < kBatch; ++member) {
        if (member < channels) shares[member] = bin.gradient<T>(problem, first + member) * sample.weight();
      }
      Sum* corner = problem.map.address<Sum>(bin.image, first, sample.rows.first, sample.columns.first);
      for_each_tap(problem.map, sample, channels,
                   [&](int member, int64 offset) { add(corner + offset, shares[member]); });
    }
  }
};

template <class T, class Real>
using Forward = pooling::Forward<Method, T, Real>;
template <class T, class Real>
using Backward = pooling::Backward<Method, T, Real>;

}  // namespace jitops::kernels::rroi_align
