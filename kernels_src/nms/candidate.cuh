// The order in which boxes are visited, and when one suppresses another. The GPU kernels and the CPU's
// loop both decide here, and so always agree.
#pragma once

#include "common/view.cuh"

namespace jitops::kernels::nms {

template <class Score>
using KeyOf = Choose<sizeof(Score) == 8, uint64, uint32>;

// Ascending keys are descending scores, with NaN first. No key is the largest integer, so key + 1 is safe.
template <class Score>
KeyOf<Score> sort_key(Score score) {
  using Key = KeyOf<Score>;
  constexpr Key kSign = Key{1} << ((8 * sizeof(Key)) - 1);
  if (is_nan(score)) return 0;
  const auto bits = bit_cast<Key>(score == 0 ? Score{0} : score);  // -0 ties with 0
  return (bits & kSign) != 0 ? bits : kSign - 1 - bits;
}

struct Rule {
  double threshold;
  int offset;  // added to widths and heights
};

template <class Real>
struct alignas(16) Box {
  Real x1, y1, x2, y2;

  static Box read(const AnyFloatView<2>& boxes, int64 index) {
    Real row[4];
    boxes.read_row(index, row);
    return {row[0], row[1], row[2], row[3]};
  }

  [[nodiscard]] Real area(Real offset) const { return (x2 - x1 + offset) * (y2 - y1 + offset); }
};

// A box that earlier boxes may suppress.
template <class Real>
class Candidate {
 public:
  Candidate(const Box<Real>& box, int64 label, const Rule& rule)
      : box_(box),
        label_(label),
        threshold_(static_cast<Real>(rule.threshold)),
        offset_(static_cast<Real>(rule.offset)) {
    const Real across = margin(box.x2 - box.x1 + offset_);
    const Real down = margin(box.y2 - box.y1 + offset_);
    reach_ = {box.x1 - across, box.y1 - down, box.x2 + across, box.y2 + down};
  }

  // A bit for each of up to 32 boxes that suppresses this one; `labels` is null if there are none. Nearly all
  // pairs are far apart, so four comparisons without a branch come first, and the division is left for the rest.
  [[nodiscard]] uint32 suppressors(const Box<Real>* others, const int64* labels, int count) const {
    uint32 near = 0;
    const auto note = [&](int index) {
      const Box<Real> other = others[index];
      const bool apart =
          (other.x1 > reach_.x2) | (other.x2 < reach_.x1) | (other.y1 > reach_.y2) | (other.y2 < reach_.y1);
      near |= apart ? 0 : 1U << index;
    };
    if (count == kWarpSize) {
#pragma unroll
      for (int index = 0; index < kWarpSize; ++index) note(index);
    } else {
      for (int index = 0; index < count; ++index) note(index);
    }
    uint32 found = 0;
    for (; near != 0; near &= near - 1) {
      const int index = lowest_bit(near);
      if ((labels == nullptr || labels[index] == label_) && overlap(others[index]) > threshold_) found |= 1U << index;
    }
    return found;
  }

 private:
  // How far outside an edge a suppressor may stop. It is negative as a rule: to pass a threshold t, a box
  // must cover that share of each of this one's sides. Both terms leave room for rounding.
  [[nodiscard]] Real margin(Real side) const {
    if (threshold_ < 0) return infinity<Real>();  // even boxes that do not meet suppress each other
    const Real area = box_.area(offset_);
    const bool is_ordinary = side > 0 && area > static_cast<Real>(1e-30) && is_finite(area);
    return (offset_ * static_cast<Real>(1.01)) - (is_ordinary ? threshold_ * side * static_cast<Real>(0.99) : 0);
  }

  // NaN for two empty boxes or a NaN coordinate, and NaN exceeds no threshold.
  [[nodiscard]] Real overlap(const Box<Real> other) const {
    const Real width = larger<Real>(smaller(box_.x2, other.x2) - larger(box_.x1, other.x1) + offset_, 0);
    const Real height = larger<Real>(smaller(box_.y2, other.y2) - larger(box_.y1, other.y1) + offset_, 0);
    const Real shared = width * height;
    return shared / (other.area(offset_) + box_.area(offset_) - shared);
  }

  Box<Real> box_;
  int64 label_;
  Box<Real> reach_{};
  Real threshold_;
  Real offset_;
};

}  // namespace jitops::kernels::nms
