// output(n, c, i, j) = sum over taps (y, x) of weight(y) * weight(x) * input(n, c, y, x), where the taps
// surround the position that grid(n, i, j) names. This file turns one coordinate into taps and weights.
#pragma once

#include "common/view.cuh"

namespace jitops::kernels::grid_sample {

// Numbered as torch numbers them.
enum class Mode : uint8 { bilinear, nearest, bicubic };
enum class Padding : uint8 { zeros, border, reflection };

struct Rules {
  Mode mode;
  Padding padding;
  bool align_corners;

  // Zero and border padding share a variant. Spelling that out lets the compiler drop the reflection.
  template <bool kReflects>
  [[nodiscard]] Rules narrowed() const {
    const Padding plain = padding == Padding::zeros ? Padding::zeros : Padding::border;
    return {mode, kReflects ? Padding::reflection : plain, align_corners};
  }
};

// Along one axis.
constexpr int taps_of(Mode mode) {
  if (mode == Mode::nearest) return 1;
  return mode == Mode::bilinear ? 2 : 4;
}

// A place on an axis, in pixels, and its derivative with respect to the grid's coordinate.
template <class Real>
struct Position {
  Real at;
  Real rate;

  static Position of(Real coordinate, int size, bool align_corners) {
    const Real scale = static_cast<Real>(align_corners ? size - 1 : size) / 2;
    const Real shift = align_corners ? 0 : 0.5;
    // Far outside any map, yet finite once scaled.
    constexpr Real kFar = 1e20;
    const Real tame = is_nan(coordinate) ? -1 : clamp_number(coordinate, -kFar, kFar);
    return {((tame + 1) * scale) - shift, is_nan(coordinate) ? 0 : scale};
  }

  [[nodiscard]] Position clamped(Real lowest, Real highest) const {
    return {clamp_number(at, lowest, highest), at > lowest && at < highest ? rate : 0};
  }

  [[nodiscard]] Position mirrored(int size, bool align_corners) const {
    if (size <= 1) return {0, 0};
    const Real edge = align_corners ? 0 : -0.5;
    const auto span = static_cast<Real>(align_corners ? size - 1 : size);
    const bool before = at < edge;
    const Real distance = before ? edge - at : at - edge;
    const Real phase = distance - (round_down(distance / (2 * span)) * (2 * span));
    const bool returning = phase > span;
    return {(returning ? (2 * span) - phase : phase) + edge, before == returning ? rate : -rate};
  }

  // Every result is near enough to the map to become an int. Zero padding stops where no tap is inside.
  [[nodiscard]] Position padded(int size, Rules rules) const {
    const bool is_zeros = rules.padding == Padding::zeros;
    const Real highest = is_zeros ? (static_cast<Real>(size) * kBeyond) + 1 : static_cast<Real>(size - 1);
    return (rules.padding == Padding::reflection ? mirrored(size, rules.align_corners) : *this)
        .clamped(is_zeros ? -2 : 0, highest);
  }

 private:
  // Makes up for a size that was rounded down on becoming a float.
  static constexpr Real kBeyond = 1 + 0x1p-22;
};

// The taps along one axis. Tap k is pixel first + step[k], and counts only if it is inside.
template <class Sum, int kTaps>
struct Axis {
  int first;
  int step[kTaps];
  bool inside[kTaps];
  Sum weight[kTaps];
  Sum slope[kTaps];  // the weight's derivative with respect to the grid's coordinate
  Sum bend[kTaps];   // its second derivative

  template <class Real>
  static Axis of(Real coordinate, int size, Rules rules) {
    const auto position = Position<Real>::of(coordinate, size, rules.align_corners);
    Axis axis;  // NOLINT(*-member-init): every member is set below
    if constexpr (kTaps == 4) {
      axis.set_cubic(position, size, rules);
    } else {
      axis.set_linear(position.padded(size, rules), size, rules);
    }
#pragma unroll
    for (int tap = 0; tap < kTaps; ++tap) {
      axis.inside[tap] = static_cast<uint32>(axis.pixel(tap)) < static_cast<uint32>(size);
    }
    return axis;
  }

  [[nodiscard]] int pixel(int tap) const { return first + step[tap]; }

 private:
  // A float can round the last pixel of a very wide map up, and off the map.
  template <class Real>
  static int to_pixel(Real whole, int size, Rules rules) {
    return smaller(static_cast<int>(whole), rules.padding == Padding::zeros ? size : size - 1);
  }

  template <class Real>
  void set_linear(Position<Real> position, int size, Rules rules) {
    const Real whole = round_down(position.at);
    const Real fraction = position.at - whole;
    first = to_pixel(whole, size, rules);
    step[0] = 0;
    if constexpr (kTaps == 1) {
      if (2 * fraction > 1 || (2 * fraction == 1 && (first & 1) != 0)) ++first;
      weight[0] = 1;
      slope[0] = bend[0] = 0;
    } else {
      step[1] = 1;
      weight[0] = static_cast<Sum>(1 - fraction);
      weight[1] = static_cast<Sum>(fraction);
      slope[0] = static_cast<Sum>(-position.rate);
      slope[1] = static_cast<Sum>(position.rate);
      bend[0] = bend[1] = 0;
    }
  }

  // Keys' kernel with a = -0.75. Padding applies to each tap, not to the position.
  template <class Real>
  void set_cubic(Position<Real> position, int size, Rules rules) {
    constexpr Sum kA = -0.75;
    const Real whole = round_down(position.at);
    const auto fraction = static_cast<Sum>(position.at - whole);
    first = 0;
#pragma unroll
    for (int tap = 0; tap < kTaps; ++tap) {
      step[tap] = to_pixel(Position<Real>{whole + (tap - 1), 0}.padded(size, rules).at, size, rules);
      const Sum distance = tap < 2 ? fraction + (1 - tap) : (tap - 1) - fraction;
      const auto rate = static_cast<Sum>(tap < 2 ? position.rate : -position.rate);
      if (tap == 1 || tap == 2) {
        weight[tap] = ((((kA + 2) * distance) - (kA + 3)) * distance * distance) + 1;
        slope[tap] = ((3 * (kA + 2) * distance) - (2 * (kA + 3))) * distance * rate;
        bend[tap] = ((6 * (kA + 2) * distance) - (2 * (kA + 3))) * rate * rate;
      } else {
        weight[tap] = kA * (distance - 1) * (distance - 2) * (distance - 2);
        slope[tap] = kA * (distance - 2) * ((3 * distance) - 4) * rate;
        bend[tap] = kA * ((6 * distance) - 10) * rate * rate;
      }
    }
  }
};

template <class Sum>
struct Pair {
  Sum x;
  Sum y;
};

// The taps of one point, numbered row by row.
template <class Sum, int kTaps>
struct Stencil {
  static constexpr int kCount = kTaps * kTaps;
  Axis<Sum, kTaps> rows;
  Axis<Sum, kTaps> columns;

  template <class Real>
  static Stencil of(Pair<Real> point, const View<4>& map, Rules rules) {
    return {Axis<Sum, kTaps>::of(point.y, static_cast<int>(map.size[2]), rules),
            Axis<Sum, kTaps>::of(point.x, static_cast<int>(map.size[3]), rules)};
  }

  [[nodiscard]] int y(int tap) const { return rows.pixel(tap / kTaps); }
  [[nodiscard]] int x(int tap) const { return columns.pixel(tap % kTaps); }
  [[nodiscard]] bool has(int tap) const { return rows.inside[tap / kTaps] && columns.inside[tap % kTaps]; }
  [[nodiscard]] Sum weight(int tap) const { return rows.weight[tap / kTaps] * columns.weight[tap % kTaps]; }

  [[nodiscard]] Pair<Sum> slope(int tap) const {
    return {rows.weight[tap / kTaps] * columns.slope[tap % kTaps],
            rows.slope[tap / kTaps] * columns.weight[tap % kTaps]};
  }

  // The second derivatives: along each axis twice, and along both.
  [[nodiscard]] Pair<Sum> bend(int tap) const {
    return {rows.weight[tap / kTaps] * columns.bend[tap % kTaps], rows.bend[tap / kTaps] * columns.weight[tap % kTaps]};
  }
  [[nodiscard]] Sum twist(int tap) const { return rows.slope[tap / kTaps] * columns.slope[tap % kTaps]; }
};

// A tap's product is its value times the output's gradient, summed over channels.
template <class Taps, class Sum>
Pair<Sum> grid_gradient(const Taps& taps, const Sum (&products)[Taps::kCount]) {
  Pair<Sum> total{};
#pragma unroll
  for (int tap = 0; tap < Taps::kCount; ++tap) {
    const Sum product = taps.has(tap) ? products[tap] : 0;
    total.x = multiply_add(taps.slope(tap).x, product, total.x);
    total.y = multiply_add(taps.slope(tap).y, product, total.y);
  }
  return total;
}

}  // namespace jitops::kernels::grid_sample
