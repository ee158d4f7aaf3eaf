// Ways to add one point's share to the input's gradient. Atomic requests are what limits the backward
// pass, so all but the first find some way to make fewer. params.cuh lists them.
#pragma once

#include "grid_sample/tile.cuh"

namespace jitops::kernels::grid_sample {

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

  // The whole warp must call this, with one channel.
  void add_merged(bool owned) const {
    constexpr int kNoColumn = -9;
    const int previous_row = __shfl_up_sync(kAllLanes, taps.rows.first, 1);
    const int previous_right = __shfl_up_sync(kAllLanes, owned ? taps.columns.pixel(1) : kNoColumn, 1);
    const bool takes =
        owned && lane_index() > 0 && previous_row == taps.rows.first && previous_right == taps.columns.first;
    const bool gives = ((ballot(takes) >> 1 >> lane_index()) & 1) != 0;
    for_each_row([&](int left, int member) {
      const Sum right = amount(left + 1, member);
      const Sum given = __shfl_up_sync(kAllLanes, right, 1);
      if (owned && taps.has(left)) atomic_add(address<true>(left, member), amount(left, member) + (takes ? given : 0));
      if (owned && taps.has(left + 1) && !gives) atomic_add(address<true>(left + 1, member), right);
    });
  }

 private:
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
