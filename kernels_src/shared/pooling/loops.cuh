// The generic kernels of roi_align's relatives: how their work is divided, and what a bad box gives.
// A Method is one box placed on the map, and says what happens in a bin:
//
//   Params                         a Problem, with any fields of the operator's own
//   kBoxColumns, kPositionSensitive
//   Method(problem, box)           `box` is a row of finite numbers
//   pool(problem, bin)             stores the bin's outputs
//   spread(problem, bin, add)      calls add(address, amount) for each share of the bin's gradient
#pragma once

#include "common/memory.cuh"
#include "shared/pooling/samples.cuh"

namespace jitops::kernels::pooling {

struct Bin;

struct Problem {
  AnyFloatView<2> boxes;  // rows that start with an image's index
  View<4> map;            // features, or in the backward pass zeroed sums of their gradient, of type Wide<T>
  View<4> pooled;         // the output, or its gradient
  double scale;
  int channel_group;  // how many of the pooled channels share one pass over a bin's geometry
  bool ordered;       // whether the backward pass must do without atomics

  [[nodiscard]] int64 channel_groups() const { return ceil_div(pooled.size[1], channel_group); }

  // An operator that also reports where each bin took its value replaces this.
  template <class T>
  void note_empty(const Bin& /*bin*/) const {}
};

// One bin of one roi, in channels [first_channel, end_channel) of `pooled`.
struct Bin {
  int64 roi;
  int64 image;
  int64 first_channel;
  int64 end_channel;
  int row;
  int column;

  static Bin at(const Problem& problem, int64 index, int64 rows, int64 columns) {
    const auto column = static_cast<int>(peel(index, columns));
    const auto row = static_cast<int>(peel(index, rows));
    const int64 first = peel(index, problem.channel_groups()) * problem.channel_group;
    return {index, 0, first, smaller(first + problem.channel_group, problem.pooled.size[1]), row, column};
  }

  static Bin at(const Problem& problem, int64 index) {
    return at(problem, index, problem.pooled.size[2], problem.pooled.size[3]);
  }

  // The channel of the map that a position-sensitive operator reads for one of `pooled`.
  [[nodiscard]] int64 own_plane(const Problem& problem, int64 channel) const {
    return (((channel * problem.pooled.size[2]) + row) * problem.pooled.size[3]) + column;
  }

  // For a bin that reads nothing.
  template <class T, class Params>
  void fill(const Params& problem, Wide<T> value) const {
    for (int64 channel = first_channel; channel < end_channel; ++channel) store<T>(problem, channel, value);
    problem.template note_empty<T>(*this);
  }

  template <class T>
  void store(const Problem& problem, int64 channel, Wide<T> value) const {
    problem.pooled.store<T>(value, roi, channel, row, column);
  }

  template <class T>
  [[nodiscard]] Wide<T> gradient(const Problem& problem, int64 channel) const {
    return problem.pooled.load<T>(roi, channel, row, column);
  }
};

template <class Real, int kColumns>
struct Box {
  Real row[kColumns];
  int64 image;  // -1 if the row names none
  bool is_usable;

  Box(const Problem& problem, int64 index) {
    problem.boxes.read_row(index, row);
    is_usable = is_image_index(row[0], problem.map.size[0]);
    image = is_usable ? static_cast<int64>(row[0]) : -1;
#pragma unroll
    for (int column = 1; column < kColumns; ++column) is_usable = is_usable && is_finite(row[column]);
  }
};

// Halves go away from zero. Adding 0.5 first would round the number just below a half upwards.
template <class Real>
Real round_to_nearest(Real value) {
  const Real whole = round_down(magnitude(value));
  const Real rounded = magnitude(value) - whole < Real{0.5} ? whole : whole + 1;
  return value < 0 ? -rounded : rounded;
}

// An item is a Bin.
template <template <class, class> class Method, class T, class Real>
struct Forward {
  using Params = typename Method<T, Real>::Params;

  static void item(const Params& problem, int64 index) {
    Bin bin = Bin::at(problem, index);
    const Box<Real, Method<T, Real>::kBoxColumns> box(problem, bin.roi);
    // Raising an error would cost a synchronisation, so a GPU answers a wrong image index with NaN.
    if (!box.is_usable) return bin.fill<T>(problem, box.image < 0 ? quiet_nan<Wide<T>>() : 0);
    bin.image = box.image;
    Method<T, Real>(problem, box.row).pool(problem, bin);
  }
};

// An item is a Bin, and adds atomically. If `ordered`, it instead owns some planes of one image and visits
// the rois in turn, so that the result does not depend on how the work was divided.
template <template <class, class> class Method, class T, class Real>
struct Backward {
  using Params = typename Method<T, Real>::Params;
  using Roi = Method<T, Real>;
  static constexpr bool kBinsOwnPlanes = Roi::kPositionSensitive;

  static int64 items(const Params& problem) {
    const int64 bins = problem.pooled.size[2] * problem.pooled.size[3];
    if (!problem.ordered) return problem.pooled.size[0] * problem.channel_groups() * bins;
    return problem.map.size[0] * problem.channel_groups() * (kBinsOwnPlanes ? bins : 1);
  }

  static void item(const Params& problem, int64 index) {
    if (problem.ordered) return add_in_order(problem, index);
    Bin bin = Bin::at(problem, index);
    const Box<Real, Roi::kBoxColumns> box(problem, bin.roi);
    if (!box.is_usable) return;
    bin.image = box.image;
    Roi(problem, box.row).spread(problem, bin, [](Wide<T>* sum, Wide<T> amount) { atomic_add(sum, amount); });
  }

  static void add_in_order(const Params& problem, int64 index) {
    const auto add = [](Wide<T>* sum, Wide<T> amount) { *sum += amount; };
    Bin bin = kBinsOwnPlanes ? Bin::at(problem, index) : Bin::at(problem, index, 1, 1);
    bin.image = bin.roi;  // the index counts images where it would count rois
    for (bin.roi = 0; bin.roi < problem.pooled.size[0]; ++bin.roi) {
      const Box<Real, Roi::kBoxColumns> box(problem, bin.roi);
      if (!box.is_usable || box.image != bin.image) continue;
      const Roi roi(problem, box.row);
      if constexpr (kBinsOwnPlanes) {
        roi.spread(problem, bin, add);
      } else {
        for (bin.row = 0; bin.row < problem.pooled.size[2]; ++bin.row) {
          for (bin.column = 0; bin.column < problem.pooled.size[3]; ++bin.column) roi.spread(problem, bin, add);
        }
      }
    }
  }
};

}  // namespace jitops::kernels::pooling
