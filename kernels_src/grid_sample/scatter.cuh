// Ways to add one point's share to the input's gradient. Atomic requests are what limits the backward
// pass, so all but the first find some way to make fewer. params.cuh lists them.
#pragma once

#include "grid_sample/reads.cuh"

namespace jitops::kernels::grid_sample {

// What is to be added to the two pixels of a bilinear stencil's row.
template <class Sum, int kChunk>
struct RowShare {
  Sum left[kChunk];
  Sum right[kChunk];
};

// One point, in kChunk channels. `grads[member]` is the output's gradient in channel + member.
template <class Sum, int kTaps, int kChunk, class Grads>
struct Contribution {
  using Taps = Stencil<Sum, kTaps>;
  Sum* image;
  const View<4>& sums;
  int channel;
  const Taps& taps;
  const Grads& grads;

  [[nodiscard]] Sum amount(int tap, int member) const { return taps.weight(tap) * grads[member]; }

  template <bool kUnitColumns>
  [[nodiscard]] Sum* address(int tap, int member) const {
    return tap_address<kUnitColumns>(image, (channel + member) * stride_of(sums, 1), sums, taps, tap);
  }

  void add_singly() const {
#pragma unroll
    for (int member = 0; member < kChunk; ++member) {
#pragma unroll
      for (int tap = 0; tap < Taps::kCount; ++tap) {
        if (taps.has(tap)) atomic_add(address<false>(tap, member), amount(tap, member));
      }
    }
  }

  void add_bundled() const {
    static_assert(kChunk == kQuad);
    const int offset = (channel / kBundle * stride_of(sums, 1)) + (channel % kBundle);
#pragma unroll
    for (int tap = 0; tap < Taps::kCount; ++tap) {
      if (!taps.has(tap)) continue;
      atomic_add_quad(tap_address<false>(image, offset, sums, taps, tap),
                      {amount(tap, 0), amount(tap, 1), amount(tap, 2), amount(tap, 3)});
    }
  }

  // The width is a multiple of four, so an aligned run of four pixels is wholly inside the map or wholly outside.
  void add_runs() const {
    const int place = taps.columns.first & (kQuad - 1);
    for_each_row([&](int left, int member) {
      const Sum first = amount(left, member);
      const Sum second = amount(left + 1, member);
      Vector<Sum, kQuad> amounts{};
#pragma unroll
      for (int index = 0; index < kQuad; ++index) {
        const Sum if_second = index == place + 1 ? second : 0;
        amounts[index] = index == place ? first : if_second;
      }
      if (taps.has(left)) atomic_add_quad(address<true>(left, member) - place, amounts);
      if (taps.has(left + 1) && place == kQuad - 1) atomic_add(address<true>(left + 1, member), second);
    });
  }

  // The whole warp must call this, with one channel. The lower row is left in `carried`, instead of being added, if
  // it is the upper row of this thread's next point.
  void add_merged(bool owned, bool owns_next, const Taps& next, RowShare<Sum, kChunk>& carried) const {
    add_row(owned, 0, row_share(0, carried));
    const bool carries = owns_next && next.rows.first == taps.rows.pixel(1) && next.columns.first == taps.columns.first;
    const RowShare<Sum, kChunk> lower = row_share(2, {});
    if (ballot(owned && !carries) != 0) add_row(owned && !carries, 2, lower);
    carried = carries ? lower : RowShare<Sum, kChunk>{};
  }

 private:
  [[nodiscard]] RowShare<Sum, kChunk> row_share(int left, RowShare<Sum, kChunk> share) const {
#pragma unroll
    for (int member = 0; member < kChunk; ++member) {
      share.left[member] += amount(left, member);
      share.right[member] += amount(left + 1, member);
    }
    return share;
  }

  // A lane hands its right pixel's share to the next lane, if that is the next lane's left pixel.
  void add_row(bool active, int left, const RowShare<Sum, kChunk>& share) const {
    constexpr int kNoColumn = -9;
    const int previous_row = __shfl_up_sync(kAllLanes, taps.rows.first, 1);
    const int previous_right = __shfl_up_sync(kAllLanes, active ? taps.columns.pixel(1) : kNoColumn, 1);
    const bool takes =
        active && lane_index() > 0 && previous_row == taps.rows.first && previous_right == taps.columns.first;
    const bool gives = ((ballot(takes) >> 1 >> lane_index()) & 1) != 0;
#pragma unroll
    for (int member = 0; member < kChunk; ++member) {
      const Sum given = __shfl_up_sync(kAllLanes, share.right[member], 1);
      if (active && taps.has(left)) atomic_add(address<true>(left, member), share.left[member] + (takes ? given : 0));
      if (active && taps.has(left + 1) && !gives) atomic_add(address<true>(left + 1, member), share.right[member]);
    }
  }

  // Calls visit(left tap, member) for both rows of a bilinear stencil.
  template <class Visit>
  static void for_each_row(const Visit& visit) {
    static_assert(kTaps == 2);
#pragma unroll
    for (int member = 0; member < kChunk; ++member) {
      visit(0, member);
      visit(2, member);
    }
  }
};

}  // namespace jitops::kernels::grid_sample
