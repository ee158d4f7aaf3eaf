// box_iou_rotated for any sizes and strides, on a GPU or the CPU. geometry.cuh has the formula.
#pragma once

#include "shared/rotated_boxes.cuh"

namespace jitops::kernels::box_iou_rotated {

struct Operands {
  AnyFloatView<2> boxes[2];
  Ratio ratio;
  bool clockwise;

  template <class Real>
  [[nodiscard]] Box<Real> box(int which, int64 index) const {
    return Box<Real>::read(boxes[which], index, clockwise);
  }
};

struct PairsParams {
  Operands operands;
  AnyFloatView<2> output;
};

inline constexpr int kTileSide = kWarpSize;
inline constexpr int kTiledThreads = 128;  // for tiled.cuh, which the host cannot include

// An item is a square tile of the output, so that a box's rotation serves many pairs.
template <class Real>
struct AllPairs {
  using Params = PairsParams;

  static void item(const Params& params, int64 index) {
    const AnyFloatView<2>& output = params.output;
    const int64 left = peel(index, ceil_div(output.size[1], kTileSide)) * kTileSide;
    const int64 top = index * kTileSide;
    const int64 columns = smaller<int64>(kTileSide, output.size[1] - left);
    Box<Real> seconds[kTileSide];
    Bounds<Real> bounds[kTileSide];
    for (int column = 0; column < columns; ++column) {
      seconds[column] = params.operands.box<Real>(1, left + column);
      bounds[column] = seconds[column].bounds();
    }
    for (int64 row = top; row < smaller(top + kTileSide, output.size[0]); ++row) {
      const Box<Real> first = params.operands.box<Real>(0, row);
      const Bounds<Real> own = first.bounds();
      for (int column = 0; column < columns; ++column) {
        const Real value = own.misses(bounds[column]) ? 0 : overlap(first, seconds[column], params.operands.ratio);
        output.write(value, row, left + column);
      }
    }
  }
};

// An item is a pair.
template <class Real>
struct Aligned {
  struct Params {
    Operands operands;
    AnyFloatView<1> output;
  };

  static void item(const Params& params, int64 index) {
    const Operands& operands = params.operands;
    params.output.write(overlap(operands.box<Real>(0, index), operands.box<Real>(1, index), operands.ratio), index);
  }
};

// An item is one box of a pair. As a side moves outward, the shared area grows by the length of that side
// within the other box. Pairs are few, so all of them get float64.
struct AlignedBackward {
  struct Params {
    Operands operands;
    AnyFloatView<1> grad_output;
    AnyFloatView<2> grad_boxes[2];
  };

  static void item(const Params& params, int64 index) {
    const Operands& operands = params.operands;
    const int which = peel(index, 2);
    const Box<double> own = operands.box<double>(which, index);
    const Box<double> other = operands.box<double>(1 - which, index);
    const auto write = [&](int column, double value) { params.grad_boxes[which].write(value, index, column); };
    const double shared = own.is_empty() || other.is_empty() ? 0 : shared_area(own, other);
    if (shared == 0) {
      for (int column = 0; column < kBoxColumns; ++column) write(column, 0);
      return;
    }

    const bool is_iou = operands.ratio == Ratio::iou;
    const double divisor = is_iou ? own.area + other.area - shared : (which == 0 ? own : other).area;
    const double value = shared / divisor;
    const double scale = params.grad_output.read<double>(index) / divisor;
    const double per_shared = is_iou ? scale * (1 + value) : scale;
    const double per_area = is_iou || which == 0 ? -scale * value : 0;

    const Placement<double> placement(other, own);
    const Range<double> left = placement.side_at_x(-1).inside;
    const Range<double> right = placement.side_at_x(1).inside;
    const Range<double> top = placement.side_at_y(-1).inside;
    const Range<double> bottom = placement.side_at_y(1).inside;
    const Point<double> shift = own.rotation.apply({right.length() - left.length(), bottom.length() - top.length()});
    const auto moment = [](Range<double> side) { return side.length() * side.middle(); };
    const double turn = (moment(bottom) - moment(top)) + (moment(left) - moment(right));
    write(0, per_shared * shift.x);
    write(1, per_shared * shift.y);
    write(2, (per_shared * (left.length() + right.length()) / 2) + (per_area * 2 * own.half.y));
    write(3, (per_shared * (top.length() + bottom.length()) / 2) + (per_area * 2 * own.half.x));
    write(4, per_shared * (operands.clockwise ? turn : -turn));
  }
};

}  // namespace jitops::kernels::box_iou_rotated
