// A counting sort, in shared memory, of what a block's samples owe to the map's gradient. Each sample has a share for
// its upper corners and one for its lower ones.
#pragma once

#include "common/warp.cuh"
#include "shared/deformable/sample.cuh"

namespace jitops::kernels::deformable {

// Of two pixels that lie side by side, one has an even index and the other an odd one. Going by that, rather than by
// left and right, a pixel keeps its role from one pair to the next.
inline constexpr int kParities = 2;

struct PixelPair {
  static constexpr int kStep = 1 << kParities;

  int code;  // the right pixel's index, above a bit for each parity that is outside the map

  static PixelPair outside() { return {kStep - 1}; }

  // The pixel's index, less its parity, times kStep. Its low bits are zero unless it is outside.
  [[nodiscard]] int key(int parity) const { return (code - (parity * kStep)) & (-kParities * kStep | (1 << parity)); }

  static bool is_inside(int key) { return (key & (kStep - 1)) == 0; }
};

// sums[pixels] += weights * vectors[from]
struct alignas(16) Share {
  PixelPair pixels;
  int from;
  float weights[kParities];
};

// Where a sample's corners went. It is one word, since it takes up registers while the list is worked through.
class Receipt {
 public:
  static constexpr int kSlotBits = 13;

  void note_row(int row, bool has_left, bool has_right, bool left_is_odd) {
    bits_ |= ((has_left ? 1U : 0) | (has_right ? 2U : 0) | (left_is_odd ? 4U : 0)) << (16 * row);
  }
  void note_slot(int row, int slot) { bits_ += static_cast<uint32>(slot) << ((16 * row) + 3); }

  [[nodiscard]] bool has(int corner) const { return (half(corner) & (1U << (corner % 2))) != 0; }

  // The share's slot times kParities, plus the corner's parity.
  [[nodiscard]] uint32 index(int corner) const { return (half(corner) >> 2) ^ (corner % 2); }

 private:
  [[nodiscard]] uint32 half(int corner) const { return static_cast<uint16>(bits_ >> (corner / 2 * 16)); }

  uint32 bits_ = 0;
};

// Each of kThreads threads brings kOwn samples.
template <int kThreads, int kOwn>
struct ShareList {
  static constexpr int kCapacity = 2 * kThreads * kOwn;
  static constexpr int kBuckets = kParities * kCapacity;
  static_assert(kCapacity < 1 << Receipt::kSlotBits);
  using Counts = Vector<int, kQuad>;

  Share shares[kCapacity + 1];
  union {
    Counts counts[kBuckets / kQuad];
    float dots[kParities * kCapacity];  // once sorted: of each share's gradient with its pixels
  };
  int warp_totals[kThreads / kWarpSize];

  int& count_of(uint32 bucket) { return counts[bucket / kQuad][bucket % kQuad]; }

  // No two pixels of a patch 25 rows high have the same bucket. Those that do merely cost more requests.
  static uint32 bucket_of(const Sample<float, int>& sample, int row) {
    const uint32 pitch = smaller(sample.plane.width + 1, (kBuckets / 25) | 1);
    return ((static_cast<uint32>(sample.top + row) * pitch) + sample.left + 1) % kBuckets;
  }

  static Share share_of(const Sample<float, int>& sample, int row, int from, Receipt& receipt) {
    const int left = 2 * row;
    const int right = left + 1;
    const bool left_is_odd = (sample.pixel(left) & 1) != 0;
    receipt.note_row(row, sample.has(left), sample.has(right), left_is_odd);
    const uint32 outside = (sample.has(left) ? 0 : left_is_odd ? 2 : 1) | (sample.has(right) ? 0 : left_is_odd ? 1 : 2);
    return {{static_cast<int>((static_cast<uint32>(sample.pixel(right)) * PixelPair::kStep) | outside)},
            from,
            {left_is_odd ? sample.weight(right) : sample.weight(left),
             left_is_odd ? sample.weight(left) : sample.weight(right)}};
  }

  // Replaces each count with the sum of those before it, and returns the sum of all.
  int accumulate() {
    Counts own[kOwn];
    int own_total = 0;
#pragma unroll
    for (int index = 0; index < kOwn; ++index) {
      own[index] = counts[(thread_index() * kOwn) + index];
      own_total += own[index][0] + own[index][1] + own[index][2] + own[index][3];
    }
    const int running = warp_running_sum(own_total);
    if (lane_index() == kWarpSize - 1) warp_totals[warp_index()] = running;
    __syncthreads();
    int before = running - own_total;
    int total = 0;
#pragma unroll
    for (int warp = 0; warp < kThreads / kWarpSize; ++warp) {
      if (warp < warp_index()) before += warp_totals[warp];
      total += warp_totals[warp];
    }
#pragma unroll
    for (int index = 0; index < kOwn; ++index) {
      const Counts& next = own[index];
      const int middle = before + next[0] + next[1];
      counts[(thread_index() * kOwn) + index] = {before, before + next[0], middle, middle + next[2]};
      before = middle + next[2] + next[3];
    }
    __syncthreads();
    return total;
  }

  // Lists the shares that touch the map, then one that does not, and returns the number of the former.
  int sort(const Sample<float, int> (&samples)[kOwn], const int (&from)[kOwn], Receipt (&receipts)[kOwn]) {
    Share own[2 * kOwn];
    uint32 buckets[2 * kOwn];
    int ranks[2 * kOwn];  // within the bucket, or -1
#pragma unroll
    for (int index = 0; index < kOwn; ++index) counts[(index * kThreads) + thread_index()] = {};
    __syncthreads();
#pragma unroll
    for (int index = 0; index < 2 * kOwn; ++index) {
      const Sample<float, int>& sample = samples[index / 2];
      const int row = index % 2;
      own[index] = share_of(sample, row, from[index / 2], receipts[index / 2]);
      buckets[index] = bucket_of(sample, row);
      ranks[index] = sample.has(2 * row) || sample.has((2 * row) + 1) ? atomicAdd(&count_of(buckets[index]), 1) : -1;
    }
    __syncthreads();
    const int total = accumulate();
#pragma unroll
    for (int index = 0; index < 2 * kOwn; ++index) {
      if (ranks[index] < 0) continue;
      const int slot = count_of(buckets[index]) + ranks[index];
      shares[slot] = own[index];
      receipts[index / 2].note_slot(index % 2, slot);
    }
    if (thread_index() == 0) shares[total] = {PixelPair::outside()};
    __syncthreads();
    return total;
  }

  [[nodiscard]] Vector<float, kCorners> dots_of(Receipt receipt) const {
    Vector<float, kCorners> found{};
#pragma unroll
    for (int corner = 0; corner < kCorners; ++corner) {
      if (receipt.has(corner)) found[corner] = dots[receipt.index(corner)];
    }
    return found;
  }
};

}  // namespace jitops::kernels::deformable
