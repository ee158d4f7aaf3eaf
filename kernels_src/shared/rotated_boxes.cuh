// The area that two rotated boxes share. In the frame of one of them, which is then |x| <= a, |y| <= b:
//
//   area = integral around the other's outline of clamp(y, -b, b) d clamp(x, -a, a)
//
// Each side's term is continuous in the boxes. No vertex is found, sorted or lost, so collinear edges are
// not a special case, and there is no epsilon.
#pragma once

#include "common/bounds.cuh"
#include "common/rotation.cuh"
#include "common/view.cuh"

namespace jitops::kernels::box_iou_rotated {

inline constexpr int kBoxColumns = 5;

template <class Real>
struct alignas(16) Box {
  Point<Real> centre;
  Point<Real> half;
  Rotation<Real> rotation;
  Real angle;
  Real area;  // 0 for a box that overlaps nothing

  static Box make(Point<Real> centre, Point<Real> half, Real angle) {
    return {centre, half, Rotation<Real>::by_radians(angle), angle, 4 * half.x * half.y};
  }

  static Box read(const AnyFloatView<2>& boxes, int64 index, bool clockwise) {
    Real row[kBoxColumns];
    boxes.read_row(index, row);
    const Box box = make({row[0], row[1]}, {row[2] / 2, row[3] / 2}, clockwise ? row[4] : -row[4]);
    const bool is_placed = is_finite(row[0]) && is_finite(row[1]) && is_finite(box.rotation.sine);
    const double area = static_cast<double>(row[2]) * row[3];
    return is_placed && row[2] > 0 && area >= 1e-14 && area <= 1e300 ? box : Box{};
  }

  [[nodiscard]] bool is_empty() const { return area == 0; }

  // Rounding is monotonic, so the bounds of boxes that meet also meet, however far they are from the origin.
  [[nodiscard]] Bounds<Real> bounds() const {
    if (is_empty()) return Bounds<Real>::nowhere();
    const Point<Real> reach = rotation.reach(half);
    const Real slack = (half.x + half.y) * static_cast<Real>(1e-5);
    return {centre.x - (reach.x + slack), centre.y - (reach.y + slack), centre.x + (reach.x + slack),
            centre.y + (reach.y + slack)};
  }
};

template <class Real>
struct Range {
  Real low;
  Real high;

  [[nodiscard]] Real length() const { return high - low; }
  [[nodiscard]] Real middle() const { return (low + high) / 2; }

  // The part in which |start + t * step| <= limit. A step of 0 counts as the least of steps, so that a side
  // which lies along the limit is half inside.
  [[nodiscard]] Range where_within(Real limit, Real start, Real step) const {
    const Real per_step = 1 / larger(magnitude(step), static_cast<Real>(sizeof(Real) == 8 ? 1e-200 : 1e-30));
    const Real ahead = step < 0 ? -start : start;
    return {clamp((-limit - ahead) * per_step, low, high), clamp((limit - ahead) * per_step, low, high)};
  }
};

// One side of a box, measured from its middle.
template <class Real>
struct Side {
  Range<Real> inside;  // the part within the frame
  Real integral;       // its term of the area, but for the sign
};

// A box as seen from another, the frame.
template <class Real>
class Placement {
 public:
  Placement(const Box<Real>& frame, const Box<Real>& box)
      : limit_(frame.half),
        half_(box.half),
        centre_(frame.rotation.undo({box.centre.x - frame.centre.x, box.centre.y - frame.centre.y})) {
    const Point<Real> axis = frame.rotation.undo({box.rotation.cosine, box.rotation.sine});
    turn_ = {frame.angle == box.angle ? 1 : axis.x, axis.y};
  }

  // The sides that run along the box's width, and those along its height. `sign` is 1 or -1.
  [[nodiscard]] Side<Real> side_at_y(Real sign) const {
    return side({-sign * half_.y * turn_.sine, sign * half_.y * turn_.cosine}, {turn_.cosine, turn_.sine}, half_.x);
  }
  [[nodiscard]] Side<Real> side_at_x(Real sign) const {
    return side({sign * half_.x * turn_.cosine, sign * half_.x * turn_.sine}, {-turn_.sine, turn_.cosine}, half_.y);
  }

  // Exact if the boxes are apart or the frame is covered, where the terms would cancel only to within rounding.
  [[nodiscard]] Real shared_area() const {
    const Point<Real> box_reach = turn_.reach(half_);
    const Point<Real> frame_reach = turn_.reach(limit_);
    const Point<Real> turned = turn_.undo(centre_);
    const Point<Real> gap{magnitude(turned.x), magnitude(turned.y)};
    const bool meet = magnitude(centre_.x) < limit_.x + box_reach.x && magnitude(centre_.y) < limit_.y + box_reach.y &&
                      gap.x < half_.x + frame_reach.x && gap.y < half_.y + frame_reach.y;
    if (!meet) return 0;
    const Real whole = 4 * limit_.x * limit_.y;
    if (gap.x + frame_reach.x <= half_.x && gap.y + frame_reach.y <= half_.y) return whole;
    const Real sum =
        (side_at_y(1).integral - side_at_y(-1).integral) + (side_at_x(-1).integral - side_at_x(1).integral);
    return sum > 0 ? smaller(sum, whole) : 0;
  }

 private:
  [[nodiscard]] Side<Real> side(Point<Real> offset, Point<Real> direction, Real half_length) const {
    const Point<Real> middle{centre_.x + offset.x, centre_.y + offset.y};
    const Range<Real> between = Range<Real>{-half_length, half_length}.where_within(limit_.x, middle.x, direction.x);
    const Range<Real> inside = between.where_within(limit_.y, middle.y, direction.y);
    // The clamped height is level, then a ramp, then level: on average, a step in the middle of the ramp.
    const auto height = [&](Real along) { return clamp(middle.y + (along * direction.y), -limit_.y, limit_.y); };
    const Real step = inside.middle();
    return {inside, direction.x * ((height(between.low) * (step - between.low)) +
                                   (height(between.high) * (between.high - step)))};
  }

  Point<Real> limit_;
  Point<Real> half_;
  Point<Real> centre_;
  Rotation<Real> turn_;
};

// What the shared area is divided by: the union, or the first box.
enum class Ratio : uint8 { iou, iof };

// Errors are in proportion to the frame, so that is the smaller box.
template <class Real>
Real shared_area(const Box<Real>& first, const Box<Real>& second) {
  const bool in_first = first.area <= second.area;
  const Box<Real> frame = in_first ? first : second;
  const Box<Real> other = in_first ? second : first;
  return Placement<Real>(frame, other).shared_area();
}

template <class Real>
Real ratio_of(const Box<Real>& first, const Box<Real>& second, Ratio ratio) {
  const Real shared = shared_area(first, second);
  const Real whole = larger(first.area, second.area) + (smaller(first.area, second.area) - shared);
  return shared / (ratio == Ratio::iof ? first.area : whole);
}

// A position is off by a few roundings of the longest side, and that must stay far below the shortest.
inline bool float_suffices(const Box<float>& first, const Box<float>& second) {
  const float span = (first.half.x + first.half.y) + (second.half.x + second.half.y);
  const float thinnest = smaller(smaller(first.half.x, first.half.y), smaller(second.half.x, second.half.y));
  return span <= 96 * thinnest && span < 1e15F;
}

// Out of line, so that the usual path does not pay for its registers.
[[gnu::noinline]] inline float ratio_in_double(Box<float> first, Box<float> second, Ratio ratio) {
  const auto widened = [](const Box<float>& box) {
    return Box<double>::make({box.centre.x, box.centre.y}, {box.half.x, box.half.y}, box.angle);
  };
  return static_cast<float>(ratio_of(widened(first), widened(second), ratio));
}

// In [0, 1].
template <class Real>
Real overlap(const Box<Real>& first, const Box<Real>& second, Ratio ratio) {
  if (first.is_empty() || second.is_empty()) return 0;
  if constexpr (sizeof(Real) == 4) {
    if (!float_suffices(first, second)) return ratio_in_double(first, second, ratio);
  }
  return ratio_of(first, second, ratio);
}

}  // namespace jitops::kernels::box_iou_rotated
