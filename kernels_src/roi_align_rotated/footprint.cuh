// Turned samples are not separable, but neighbours share most of their pixels. So the block numbers the distinct
// pixels of a batch in memory order, once for all its channels, and touches each of them once.
#pragma once

#include "roi_align_rotated/job.cuh"

namespace jitops::kernels::roi_align_rotated {

inline constexpr int kNeighbours = 4;
inline constexpr int kMaxTaps = kNeighbours * kBlockThreads;
inline constexpr int kNoSlot = 0xffff;

// A sample's neighbours, by their numbers in the footprint. A sample outside the map has kNoSlot.
template <class Sum>
struct Taps {
  Vector<Sum, kNeighbours> weight;
  Vector<uint16, kNeighbours> slot;
  int pixels;  // in the whole footprint
};

// Pixels are marked in a bitmap of a square window around the roi's centre, and numbered by counting marks. A
// roi that reaches further has few samples to a pixel, and the taps out there just get numbers of their own.
class Footprint {
 public:
  int offsets[kMaxTaps];  // within a plane of the map, by slot; valid after the caller's next barrier

  // For the whole block. Returns this thread's sample.
  template <class Sum, class Real>
  Taps<Sum> build(const Problem& problem, const Roi<Real>& roi, const Batch& batch) {
    marks_[2 * thread_index()] = marks_[(2 * thread_index()) + 1] = 0;
    if (thread_index() == 0) strays_ = 0;
    __syncthreads();

    Taps<Sum> taps{};
    Mark marks[kNeighbours]{};
    int tap = 0;
    const auto corner = [](Real centre, int size) {
      return static_cast<int>(clamp<Real>(centre, 0, static_cast<Real>(size))) - (kWindow / 2);
    };
    const int top = corner(roi.centre.y, roi.rows.size);
    const int left = corner(roi.centre.x, roi.columns.size);
    if (thread_index() < batch.bins * batch.samples) {
      roi.sample(own_point(problem, roi, batch), [&](const Sample<Real>& down, const Sample<Real>& across) {
        for_each_neighbour<Sum>(down, across, [&](int y, int x, Sum weight) {
          taps.weight[tap] = weight * static_cast<Sum>(roi.sample_weight());
          marks[tap] = mark(y - top, x - left);
          marks[tap++].offset = offset_of(problem.map, y, x);
        });
      });
    }
    __syncthreads();
    count_marks();
    __syncthreads();

    const int in_warp = lane_index() < kWarps ? marks_in_warp_[lane_index()] : 0;
    const int before_warp = warp_running_sum(in_warp) - in_warp;
    const int marked = from_lane(before_warp, kWarps);
    taps.pixels = marked + strays_;
#pragma unroll
    for (int neighbour = 0; neighbour < kNeighbours; ++neighbour) {
      const Mark& own = marks[neighbour];
      const int word = own.place / kWarpSize;
      const int in_window = from_lane(before_warp, word / (kWords / kWarps)) + before_word_[word] +
                            count_bits(marks_[word] & ((1U << (own.place % kWarpSize)) - 1));
      const int slot = own.is_stray ? marked + own.place : in_window;
      if (own.is_first) offsets[slot] = own.offset;
      taps.slot[neighbour] = tap > 0 ? slot : kNoSlot;
    }
    return taps;
  }

 private:
  static constexpr int kWindow = 128;
  static constexpr int kWords = kWindow * kWindow / kWarpSize;
  static constexpr int kWarps = kBlockThreads / kWarpSize;
  static_assert(kWords == 2 * kBlockThreads);

  struct Mark {
    int place;  // in the window, or among the strays
    bool is_stray;
    bool is_first;
    int offset;
  };

  template <class Real>
  static Point<Real> own_point(const Problem& problem, const Roi<Real>& roi, const Batch& batch) {
    uint32 rest = threadIdx.x;
    const auto across = static_cast<Real>(peel(rest, static_cast<uint32>(roi.columns.samples)));
    const auto down = static_cast<Real>(peel(rest, static_cast<uint32>(roi.rows.samples)));
    rest += batch.first_bin;
    const uint32 column = peel(rest, static_cast<uint32>(problem.pooled.size[3]));
    return {roi.columns.position(column, across), roi.rows.position(rest, down)};
  }

  Mark mark(uint32 y, uint32 x) {
    if (y >= kWindow || x >= kWindow) return {atomicAdd(&strays_, 1), true, true};
    const uint32 place = (y * kWindow) + x;
    const uint32 bit = 1U << (place % kWarpSize);
    return {static_cast<int>(place), false, (atomicOr(&marks_[place / kWarpSize], bit) & bit) == 0};
  }

  void count_marks() {
    const int word = 2 * thread_index();
    const int first = count_bits(marks_[word]);
    const int second = count_bits(marks_[word + 1]);
    const int through = warp_running_sum(first + second);
    before_word_[word] = through - second - first;
    before_word_[word + 1] = through - second;
    if (lane_index() == kWarpSize - 1) marks_in_warp_[warp_index()] = through;
  }

  uint32 marks_[kWords];
  uint16 before_word_[kWords];  // counting from its warp's first word
  int marks_in_warp_[kWarps];
  int strays_;
};

}  // namespace jitops::kernels::roi_align_rotated
