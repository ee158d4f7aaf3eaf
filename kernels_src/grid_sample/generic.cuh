// grid_sample for any sizes and strides, on a GPU or the CPU. geometry.cuh has the formula.
//
// Given a `direction`, each weight is replaced by its derivative along that direction of the grid. The
// same three kernels then compute the derivatives of the grid's gradient.
#pragma once

#include "common/memory.cuh"
#include "grid_sample/geometry.cuh"

namespace jitops::kernels::grid_sample {

inline constexpr int kChannelGroup = 16;

struct GenericParams {
  View<4> map;      // the input; for InputGradient, sums of type Wide<T> that start at zero
  View<4> sampled;  // the output, or its gradient
  AnyFloatView<4> grid;
  AnyFloatView<4> direction;  // null unless given
  AnyFloatView<4> grad_grid;
  Rules rules;
  bool ordered;  // InputGradient alone
};

struct Point {
  int64 image;
  int64 row;
  int64 column;
};

// A stencil whose weights follow the direction, if there is one.
template <class Sum, int kTaps>
struct Weights : Stencil<Sum, kTaps> {
  using Plain = Stencil<Sum, kTaps>;
  bool directed;
  Pair<Sum> direction;

  [[nodiscard]] Sum weight(int tap) const {
    if (!directed) return Plain::weight(tap);
    return (direction.x * Plain::slope(tap).x) + (direction.y * Plain::slope(tap).y);
  }

  [[nodiscard]] Pair<Sum> slope(int tap) const {
    if (!directed) return Plain::slope(tap);
    const Pair<Sum> bend = this->bend(tap);
    return {(direction.x * bend.x) + (direction.y * this->twist(tap)),
            (direction.x * this->twist(tap)) + (direction.y * bend.y)};
  }
};

template <class Real>
Pair<Real> read_pair(const AnyFloatView<4>& pairs, const Point& point) {
  return {pairs.read<Real>(point.image, point.row, point.column, 0),
          pairs.read<Real>(point.image, point.row, point.column, 1)};
}

template <class Sum>
void write_pair(const AnyFloatView<4>& pairs, const Point& point, Pair<Sum> pair) {
  pairs.write(pair.x, point.image, point.row, point.column, 0);
  pairs.write(pair.y, point.image, point.row, point.column, 1);
}

// Calls visit(weights) with the point's weights, whose type depends on the mode.
template <class Sum, class Real, class Visit>
void with_weights(const GenericParams& params, const Point& point, const Visit& visit) {
  const Pair<Real> place = read_pair<Real>(params.grid, point);
  const bool directed = params.direction.data != nullptr;
  const Pair<Sum> direction = directed ? read_pair<Sum>(params.direction, point) : Pair<Sum>{};
  const Rules rules = params.rules;
  if (rules.mode == Mode::bilinear) {
    visit(Weights<Sum, 2>{Stencil<Sum, 2>::of(place, params.map, rules), directed, direction});
  } else if (rules.mode == Mode::nearest) {
    visit(Weights<Sum, 1>{Stencil<Sum, 1>::of(place, params.map, rules), directed, direction});
  } else {
    visit(Weights<Sum, 4>{Stencil<Sum, 4>::of(place, params.map, rules), directed, direction});
  }
}

// One point, in one group of channels.
struct PointItem : Point {
  int64 first_channel;
  int64 end_channel;

  static PointItem at(const View<4>& sampled, int64 index) {
    const int64 column = peel(index, sampled.size[3]);
    const int64 row = peel(index, sampled.size[2]);
    const int64 first = peel(index, ceil_div(sampled.size[1], kChannelGroup)) * kChannelGroup;
    return {{index, row, column}, first, smaller(first + kChannelGroup, sampled.size[1])};
  }
};

// An item is a PointItem.
template <class T, class Real>
struct Forward {
  using Params = GenericParams;
  using Sum = Wide<T>;

  static void item(const Params& params, int64 index) {
    const PointItem point = PointItem::at(params.sampled, index);
    with_weights<Sum, Real>(params, point, [&]<class Taps>(const Taps& taps) {
#pragma unroll 1
      for (int64 channel = point.first_channel; channel < point.end_channel; ++channel) {
        Sum sum = 0;
#pragma unroll
        for (int tap = 0; tap < Taps::kCount; ++tap) {
          if (!taps.has(tap)) continue;
          sum = multiply_add(taps.weight(tap), params.map.load<T>(point.image, channel, taps.y(tap), taps.x(tap)), sum);
        }
        params.sampled.store<T>(sum, point.image, channel, point.row, point.column);
      }
    });
  }
};

// An item is a PointItem, and adds atomically. When ordered, an item owns one group of one image's
// channels and visits its points in turn, so the result does not depend on how the work was divided.
template <class T, class Real>
struct InputGradient {
  using Params = GenericParams;
  using Sum = Wide<T>;

  static void scatter(const Params& params, const PointItem& point) {
    with_weights<Sum, Real>(params, point, [&]<class Taps>(const Taps& taps) {
#pragma unroll 1
      for (int64 channel = point.first_channel; channel < point.end_channel; ++channel) {
        const Sum grad = params.sampled.load<T>(point.image, channel, point.row, point.column);
#pragma unroll
        for (int tap = 0; tap < Taps::kCount; ++tap) {
          if (!taps.has(tap)) continue;
          Sum* sum = params.map.address<Sum>(point.image, channel, taps.y(tap), taps.x(tap));
          if (params.ordered) {
            *sum += taps.weight(tap) * grad;
          } else {
            atomic_add(sum, taps.weight(tap) * grad);
          }
        }
      }
    });
  }

  static void item(const Params& params, int64 index) {
    const int64 points = params.ordered ? params.sampled.size[2] * params.sampled.size[3] : 1;
    PointItem point = PointItem::at(params.sampled, index * points);
#pragma unroll 1
    for (int64 visited = 0; visited < points; ++visited) {
      scatter(params, point);
      if (++point.column < params.sampled.size[3]) continue;
      point.column = 0;
      ++point.row;
    }
  }
};

// An item is a Point, with all its channels.
template <class T, class Real>
struct GridGradient {
  using Params = GenericParams;
  using Sum = Wide<T>;

  static void item(const Params& params, int64 index) {
    const int64 column = peel(index, params.sampled.size[3]);
    const int64 row = peel(index, params.sampled.size[2]);
    const Point point{index, row, column};
    Pair<Sum> total{};
    with_weights<Sum, Real>(params, point, [&]<class Taps>(const Taps& taps) {
      if constexpr (Taps::kCount > 1) {
        Sum products[Taps::kCount]{};
#pragma unroll 1
        for (int64 channel = 0; channel < params.sampled.size[1]; ++channel) {
          const Sum grad = params.sampled.load<T>(point.image, channel, row, column);
#pragma unroll
          for (int tap = 0; tap < Taps::kCount; ++tap) {
            if (!taps.has(tap)) continue;
            const Sum value = params.map.load<T>(point.image, channel, taps.y(tap), taps.x(tap));
            products[tap] = multiply_add(grad, value, products[tap]);
          }
        }
        total = grid_gradient(taps, products);
      }
    });
    write_pair(params.grad_grid, point, total);
  }
};

}  // namespace jitops::kernels::grid_sample
