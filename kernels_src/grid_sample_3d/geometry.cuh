// output(n, c, point) = sum over taps (z, y, x) of weight(z) * weight(y) * weight(x) * input(n, c, z, y, x), where
// the taps surround the position that grid(n, point) names. Each axis is as in grid_sample/geometry.cuh.
#pragma once

#include "grid_sample/geometry.cuh"

namespace jitops::kernels::grid_sample_3d {

using grid_sample::Axis;
using grid_sample::Mode;
using grid_sample::Padding;
using grid_sample::Rules;

// Numbered as in a grid: x, y, z. A tensor has them in the opposite order.
inline constexpr int kAxes = 3;

template <class Item>
struct Triple {
  Item along[kAxes];

  Item& operator[](int axis) { return along[axis]; }
  const Item& operator[](int axis) const { return along[axis]; }
};

// The taps of one point, or with kColumns == 1 those on one side of it. They are numbered with x changing fastest.
//
// `axes` has a bit for each axis along which to differentiate.
template <class Sum, int kTaps, int kColumns = kTaps>
struct Stencil {
  static constexpr int kCount = kTaps * kTaps * kColumns;
  Axis<Sum, kColumns> columns;
  Axis<Sum, kTaps> rows;
  Axis<Sum, kTaps> slices;

  // `side` says which column to keep, if there is room for only one of two.
  template <class Real>
  static Stencil of(const Triple<Real>& point, const View<5>& volume, Rules rules, int side = 0) {
    const auto along = [&](int axis) {
      return Axis<Sum, kTaps>::of(point[axis], static_cast<int>(volume.size[4 - axis]), rules);
    };
    if constexpr (kColumns == kTaps) {
      return {along(0), along(1), along(2)};
    } else {
      const Axis<Sum, kTaps> both = along(0);
      Axis<Sum, 1> kept{};
      kept.first = both.first + side;
      kept.inside[0] = side == 0 ? both.inside[0] : both.inside[1];
      kept.weight[0] = side == 0 ? both.weight[0] : both.weight[1];
      kept.slope[0] = side == 0 ? both.slope[0] : both.slope[1];
      return {kept, along(1), along(2)};
    }
  }

  [[nodiscard]] int x(int tap) const { return columns.first + (tap % kColumns); }
  [[nodiscard]] int y(int tap) const { return rows.first + (tap / kColumns % kTaps); }
  [[nodiscard]] int z(int tap) const { return slices.first + (tap / kColumns / kTaps); }

  [[nodiscard]] bool has(int tap) const {
    return columns.inside[tap % kColumns] & rows.inside[tap / kColumns % kTaps] & slices.inside[tap / kColumns / kTaps];
  }

  [[nodiscard]] Sum weight(int tap, int axes = 0) const {
    return factor(slices, tap / kColumns / kTaps, axes & 4) * factor(rows, tap / kColumns % kTaps, axes & 2) *
           factor(columns, tap % kColumns, axes & 1);
  }

  // The sum of weight(tap, axes) * value_of(tap), an axis at a time, so that derivatives share their partial sums.
  template <class Values>
  [[nodiscard]] Sum blend(const Values& value_of, int axes = 0) const {
    return blend_along(slices, axes & 4, [&](int slice) {
      return blend_along(rows, axes & 2, [&](int row) {
        return blend_along(columns, axes & 1,
                           [&](int column) { return value_of((((slice * kTaps) + row) * kColumns) + column); });
      });
    });
  }

  // A tap's product is its value times the output's gradient, summed over channels. A weight is linear along each
  // axis, so the derivative of this along one of `axes` has no second derivative along that same axis.
  [[nodiscard]] Triple<Sum> grid_gradient(const Sum (&products)[kCount], int axes = 0) const {
    const auto product = [&](int tap) { return has(tap) ? products[tap] : 0; };
    Triple<Sum> total{};
#pragma unroll
    for (int axis = 0; axis < kAxes; ++axis) {
      if (kTaps > 1 && (axes >> axis & 1) == 0) total[axis] = blend(product, axes | (1 << axis));
    }
    return total;
  }

 private:
  template <int kLength>
  static Sum factor(const Axis<Sum, kLength>& axis, int tap, int differentiated) {
    return differentiated != 0 ? axis.slope[tap] : axis.weight[tap];
  }

  template <int kLength, class Values>
  static Sum blend_along(const Axis<Sum, kLength>& axis, int differentiated, const Values& value_of) {
    const Sum first = factor(axis, 0, differentiated) * value_of(0);
    if constexpr (kLength == 2) return multiply_add(factor(axis, 1, differentiated), value_of(1), first);
    return first;
  }
};

}  // namespace jitops::kernels::grid_sample_3d
