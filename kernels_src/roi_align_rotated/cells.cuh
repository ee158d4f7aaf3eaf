// A cell is 16 bytes of neighbouring channels at one place: a pixel or a bin. The tuned kernels copy the cells
// that they read into shared memory, as [group of channels][place].
#pragma once

#include "common/memory.cuh"
#include "common/warp.cuh"
#include "roi_align_rotated/params.cuh"

namespace jitops::kernels::roi_align_rotated {

template <class T>
inline constexpr int kCellChannels = 16 / sizeof(Wide<T>);

template <class T>
using Cell = Vector<Wide<T>, kCellChannels<T>>;

// Odd, so that lanes avoid each other's banks whether they differ in place or in group.
constexpr int pitch_of(int places) { return places | 1; }

struct Spot {
  int group;
  int place;

  template <bool kGroupsFirst>
  static Spot of(uint32 item, uint32 groups, uint32 places) {
    const auto inner = static_cast<int>(peel(item, kGroupsFirst ? groups : places));
    return kGroupsFirst ? Spot{inner, static_cast<int>(item)} : Spot{static_cast<int>(item), inner};
  }
};

// Some channels of one image or roi. With kPacked, a cell's channels are adjacent and aligned.
template <class T, bool kPacked>
struct Planes {
  static constexpr int kWidth = kCellChannels<T>;
  T* start;
  int stride;
  int channels;

  Planes(const View<4>& view, int64 outer, int first_channel, int count)
      : start(settled(view.address<T>(outer, first_channel, 0, 0))),
        stride(kPacked ? 1 : static_cast<int>(view.stride[1])),
        channels(count) {}

  [[nodiscard]] int groups() const { return ceil_div(channels, kWidth); }

  // Channels past the end repeat the last.
  [[nodiscard]] Cell<T> load(int group, int offset) const {
    if constexpr (kPacked) return unpack<T, kWidth>(load_packed<kWidth>(start + (offset + (group * kWidth))));
    Cell<T> cell;
#pragma unroll
    for (int member = 0; member < kWidth; ++member) {
      cell[member] = widen(settled(start + (smaller((group * kWidth) + member, channels - 1) * stride))[offset]);
    }
    return cell;
  }

  void store(int group, int offset, const Cell<T>& cell) const {
    if constexpr (kPacked) return store_streaming(start + (offset + (group * kWidth)), cell);
    for_each_member(group, offset, [&](T* element, int member) { store_streaming(element, cell[member]); });
  }

  void add(int group, int offset, const Cell<T>& cell) const {
    if constexpr (kPacked && kWidth == kQuad) {
      atomic_add_quad(start + (offset + (group * kWidth)), cell);
    } else {
      for_each_member(group, offset, [&](T* element, int member) { atomic_add(element, cell[member]); });
    }
  }

  // For the whole block, of which a power of two of teams take one group each. All of a thread's loads overlap.
  template <int kSteps>
  void stage(Cell<T>* cells, int pitch, const int* offsets, int places, int log_teams) const {
    const int log_team = highest_bit(kBlockThreads) - log_teams;
    const int group = kPacked ? thread_index() & ((1 << log_teams) - 1) : thread_index() >> log_team;
    const int first = kPacked ? thread_index() >> log_teams : thread_index() & ((1 << log_team) - 1);
    if (group >= groups()) return;
    Cell<T> loaded[kSteps]{};
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
      if (const int place = first + (step << log_team); place < places) loaded[step] = load(group, offsets[place]);
    }
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
      if (const int place = first + (step << log_team); place < places) cells[(group * pitch) + place] = loaded[step];
    }
  }

 private:
  template <class Visit>
  void for_each_member(int group, int offset, const Visit& visit) const {
#pragma unroll
    for (int member = 0; member < kWidth; ++member) {
      if (const int channel = (group * kWidth) + member; channel < channels) {
        visit(start + (offset + (channel * stride)), member);
      }
    }
  }
};

}  // namespace jitops::kernels::roi_align_rotated
