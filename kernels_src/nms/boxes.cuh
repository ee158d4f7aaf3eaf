// The kinds of box. Each can be read, can say how much it overlaps another, and has a Reach: a quick test with no
// branch, which rules out most of the boxes that cannot suppress it.
#pragma once

#include "shared/rotated_boxes.cuh"

namespace jitops::kernels::nms {

struct Rule {
  double threshold;
  int offset;      // added to the widths and heights of upright boxes
  bool clockwise;  // how rotated boxes turn
};

template <class Number>
struct Upright : Bounds<Number> {
  using Real = Number;

  static Upright read(const AnyFloatView<2>& boxes, int64 index, const Rule& /*rule*/) {
    Real row[4];
    boxes.read_row(index, row);
    return {{row[0], row[1], row[2], row[3]}};
  }

  [[nodiscard]] Real area(Real offset) const { return (this->x2 - this->x1 + offset) * (this->y2 - this->y1 + offset); }

  // NaN for two empty boxes or a NaN coordinate, and NaN exceeds no threshold.
  [[nodiscard]] Real iou(const Upright other, Real offset) const {
    const Real width = larger<Real>(smaller(this->x2, other.x2) - larger(this->x1, other.x1) + offset, 0);
    const Real height = larger<Real>(smaller(this->y2, other.y2) - larger(this->y1, other.y1) + offset, 0);
    const Real shared = width * height;
    return shared / (other.area(offset) + area(offset) - shared);
  }

  struct Reach {
    Bounds<Real> bounds;

    Reach(const Upright& box, Real threshold, Real offset) {
      // How far outside an edge a suppressor may stop. It is negative as a rule: to pass a threshold t, a box
      // must cover that share of each of this one's sides. Both terms leave room for rounding.
      const auto margin = [&](Real side) {
        if (threshold < 0) return infinity<Real>();  // even boxes that do not meet suppress each other
        const Real area = box.area(offset);
        const bool is_ordinary = side > 0 && area > static_cast<Real>(1e-30) && is_finite(area);
        return (offset * static_cast<Real>(1.01)) - (is_ordinary ? threshold * side * static_cast<Real>(0.99) : 0);
      };
      const Real across = margin(box.x2 - box.x1 + offset);
      const Real down = margin(box.y2 - box.y1 + offset);
      bounds = {box.x1 - across, box.y1 - down, box.x2 + across, box.y2 + down};
    }

    [[nodiscard]] bool excludes(const Upright& other) const { return bounds.misses(other); }
  };
};

template <class Number>
struct Rotated {
  using Real = Number;
  Bounds<Real> bounds;
  box_iou_rotated::Box<Real> box;

  static Rotated read(const AnyFloatView<2>& boxes, int64 index, const Rule& rule) {
    const auto box = box_iou_rotated::Box<Real>::read(boxes, index, rule.clockwise);
    return {box.bounds(), box};
  }

  [[nodiscard]] Real iou(const Rotated& other, Real /*offset*/) const {
    return box_iou_rotated::overlap(other.box, box, box_iou_rotated::Ratio::iou);
  }

  // Besides meeting this box, a suppressor must be near it in size. That spares a large box the many small ones
  // that it touches, and so spares its whole warp.
  struct Reach {
    Bounds<Real> bounds = Bounds<Real>::everywhere();
    Real least_area = 0;
    Real most_area = infinity<Real>();

    Reach(const Rotated& own, Real threshold, Real /*offset*/) {
      if (threshold >= 0) bounds = own.bounds;
      if (threshold <= 0 || !is_finite(own.box.area)) return;
      const Real share = threshold * static_cast<Real>(0.99);
      least_area = own.box.area * share;
      most_area = own.box.area / share;
    }

    [[nodiscard]] bool excludes(const Rotated& other) const {
      return bounds.misses(other.bounds) | (other.box.area < least_area) | (other.box.area > most_area);
    }
  };
};

template <class Real, bool kRotated>
using BoxOf = Choose<kRotated, Rotated<Real>, Upright<Real>>;

}  // namespace jitops::kernels::nms
