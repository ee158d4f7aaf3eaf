// The order in which boxes are visited, and when one suppresses another. The GPU kernels and the CPU's
// loop both decide here, and so always agree.
#pragma once

#include "nms/boxes.cuh"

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

// A box that earlier boxes may suppress.
template <class Box>
class Candidate {
 public:
  using Real = typename Box::Real;

  Candidate(const Box& box, int64 label, const Rule& rule)
      : box_(box),
        label_(label),
        threshold_(static_cast<Real>(rule.threshold)),
        offset_(static_cast<Real>(rule.offset)),
        reach_(box, threshold_, offset_) {}

  // A bit for each of up to 32 boxes that suppresses this one; `labels` is null if there are none. Nearly all
  // pairs are far apart, so the quick test comes first, and the exact ratio is left for the rest.
  [[nodiscard]] uint32 suppressors(const Box* others, const int64* labels, int count, uint32 among = ~0U) const {
    uint32 near = 0;
    const auto note = [&](int index) { near |= reach_.excludes(others[index]) ? 0 : 1U << index; };
    if (count == kWarpSize) {
#pragma unroll 16  // any more would spill
      for (int index = 0; index < kWarpSize; ++index) note(index);
    } else {
      for (int index = 0; index < count; ++index) note(index);
    }
    uint32 found = 0;
    for (near &= among; near != 0; near &= near - 1) {
      const int index = lowest_bit(near);
      if (labels != nullptr && labels[index] != label_) continue;
      if (box_.iou(others[index], offset_) > threshold_) found |= 1U << index;
    }
    return found;
  }

 private:
  Box box_;
  int64 label_;
  Real threshold_;
  Real offset_;
  typename Box::Reach reach_;
};

}  // namespace jitops::kernels::nms
