// Sampling of volumes for any sizes and strides, on a GPU or the CPU. geometry.cuh has the formula.
//
// Given a `direction`, each weight is replaced by its derivative along that direction of the grid. The
// same three kernels then compute the derivatives of the grid's gradient.
#pragma once

#include "common/memory.cuh"
#include "grid_sample_3d/geometry.cuh"

namespace jitops::kernels::grid_sample_3d {

inline constexpr int kChannelGroup = 16;

struct GenericParams {
  View<5> volume;   // the input; for InputGradient, sums of type Wide<T> that start at zero
  View<5> sampled;  // the output, or its gradient
  AnyFloatView<5> grid;
  AnyFloatView<5> direction;  // null unless given
  AnyFloatView<5> grad_grid;
  Rules rules;
  bool ordered;  // InputGradient alone
};

// A point, in one of the groups of `group_size` channels.
struct Point {
  int64 image, slice, row, column;
  int64 first_channel, end_channel;

  static Point at(const View<5>& sampled, int64 index, int64 group_size) {
    const int64 column = peel(index, sampled.size[4]);
    const int64 row = peel(index, sampled.size[3]);
    const int64 slice = peel(index, sampled.size[2]);
    const int64 first =
        group_size < sampled.size[1] ? peel(index, ceil_div(sampled.size[1], group_size)) * group_size : 0;
    return {index, slice, row, column, first, smaller(first + group_size, sampled.size[1])};
  }

  template <class Real>
  [[nodiscard]] Triple<Real> read(const AnyFloatView<5>& triples) const {
    Triple<Real> triple{};
#pragma unroll
    for (int axis = 0; axis < kAxes; ++axis) triple[axis] = triples.read<Real>(image, slice, row, column, axis);
    return triple;
  }

  template <class T>
  [[nodiscard]] T* in(const View<5>& sampled, int64 channel) const {
    return sampled.address<T>(image, channel, slice, row, column);
  }
};

// Calls visit(stencil) with the point's stencil, whose type depends on the mode.
template <class Sum, class Real, class Visit>
void with_stencil(const GenericParams& params, const Point& point, const Visit& visit) {
  const Triple<Real> place = point.read<Real>(params.grid);
  if (params.rules.mode == Mode::nearest) return visit(Stencil<Sum, 1>::of(place, params.volume, params.rules));
  visit(Stencil<Sum, 2>::of(place, params.volume, params.rules));
}

// Calls visit(factor, axes) for each term of a weight: the weight itself, or the three of its derivative.
template <class Sum, class Visit>
void for_terms(const GenericParams& params, const Point& point, const Visit& visit) {
  if (params.direction.data == nullptr) return visit(Sum{1}, 0);
  const Triple<Sum> direction = point.read<Sum>(params.direction);
#pragma unroll
  for (int axis = 0; axis < kAxes; ++axis) visit(direction[axis], 1 << axis);
}

// Calls visit(channel, taps, weights) for each of the point's channels.
template <class Sum, class Real, class Visit>
void for_channels(const GenericParams& params, const Point& point, const Visit& visit) {
  with_stencil<Sum, Real>(params, point, [&]<class Taps>(const Taps& taps) {
    Sum weights[Taps::kCount]{};
    for_terms<Sum>(params, point, [&](Sum factor, int axes) {
#pragma unroll
      for (int tap = 0; tap < Taps::kCount; ++tap) weights[tap] += factor * taps.weight(tap, axes);
    });
#pragma unroll 1
    for (int64 channel = point.first_channel; channel < point.end_channel; ++channel) visit(channel, taps, weights);
  });
}

// Calls visit(tap, element) for the taps that are inside the volume.
template <class Element, class Taps, class Visit>
void for_taps(const View<5>& volume, int64 image, int64 channel, const Taps& taps, const Visit& visit) {
#pragma unroll
  for (int tap = 0; tap < Taps::kCount; ++tap) {
    if (taps.has(tap)) visit(tap, *volume.address<Element>(image, channel, taps.z(tap), taps.y(tap), taps.x(tap)));
  }
}

// An item is a point, in a group of channels.
template <class T, class Real>
struct Forward {
  using Params = GenericParams;
  using Sum = Wide<T>;

  static void item(const Params& params, int64 index) {
    const Point point = Point::at(params.sampled, index, kChannelGroup);
    for_channels<Sum, Real>(params, point, [&](int64 channel, const auto& taps, const Sum* weights) {
      Sum sum = 0;
      for_taps<T>(params.volume, point.image, channel, taps,
                  [&](int tap, T value) { sum = multiply_add(weights[tap], widen(value), sum); });
      *point.in<T>(params.sampled, channel) = narrow<T>(sum);
    });
  }
};

// An item is a point, in a group of channels, and adds atomically. When ordered, an item is one group of one image's
// channels and visits its points in turn, so the result does not depend on how the work was divided.
template <class T, class Real>
struct InputGradient {
  using Params = GenericParams;
  using Sum = Wide<T>;

  static void scatter(const Params& params, const Point& point) {
    for_channels<Sum, Real>(params, point, [&](int64 channel, const auto& taps, const Sum* weights) {
      const Sum grad = widen(*point.in<T>(params.sampled, channel));
      for_taps<Sum>(params.volume, point.image, channel, taps, [&](int tap, Sum& sum) {
        if (params.ordered) {
          sum += weights[tap] * grad;
        } else {
          atomic_add(&sum, weights[tap] * grad);
        }
      });
    });
  }

  static void item(const Params& params, int64 index) {
    const View<5>& sampled = params.sampled;
    const int64 points = params.ordered ? sampled.size[2] * sampled.size[3] * sampled.size[4] : 1;
#pragma unroll 1
    for (int64 number = index * points; number < (index + 1) * points; ++number)
      scatter(params, Point::at(sampled, number, kChannelGroup));
  }
};

// An item is a point, with all its channels.
template <class T, class Real>
struct GridGradient {
  using Params = GenericParams;
  using Sum = Wide<T>;

  static void item(const Params& params, int64 index) {
    const Point point = Point::at(params.sampled, index, params.sampled.size[1]);
    Triple<Sum> total{};
    with_stencil<Sum, Real>(params, point, [&]<class Taps>(const Taps& taps) {
      if constexpr (Taps::kCount > 1) {
        Sum products[Taps::kCount]{};
#pragma unroll 1
        for (int64 channel = 0; channel < point.end_channel; ++channel) {
          const Sum grad = widen(*point.in<T>(params.sampled, channel));
          for_taps<T>(params.volume, point.image, channel, taps,
                      [&](int tap, T value) { products[tap] = multiply_add(grad, widen(value), products[tap]); });
        }
        for_terms<Sum>(params, point, [&](Sum factor, int axes) {
          const Triple<Sum> term = taps.grid_gradient(products, axes);
#pragma unroll
          for (int axis = 0; axis < kAxes; ++axis) total[axis] += factor * term[axis];
        });
      }
    });
#pragma unroll
    for (int axis = 0; axis < kAxes; ++axis)
      params.grad_grid.write(total[axis], point.image, point.slice, point.row, point.column, axis);
  }
};

}  // namespace jitops::kernels::grid_sample_3d
