// The k smallest keys that a warp has been offered, kept in order in its registers.
//
// Lane l holds places l * kPerLane and on. Places that k leaves over come first and hold zeros, which no key displaces,
// so the k-th key is always in the last register of the last lane.
#pragma once

#include "shared/clouds/lanes.cuh"

namespace jitops::kernels::clouds {

template <class Key, int kPerLane>
class SmallestKeys {
 public:
  // Only keys below `none` are taken, and it stands in the places that they do not fill.
  SmallestKeys(int k, Key none) : first_place_((lane_index() * kPerLane) - (kPlaces - k)), last_(none) {
#pragma unroll
    for (int slot = 0; slot < kPerLane; ++slot) keys_[slot] = first_place_ + slot < 0 ? Key{} : none;
  }

  [[nodiscard]] Key last() const { return last_; }

  // Takes one key from each lane.
  void offer(Key key) {
    uint32 lanes = ballot(key < last_);
    if (lanes == 0) return;
    if (count_bits(lanes) > kMostInsertions) {
      merge(key);
    } else {
      do {
        const int lane = highest_bit(lanes);
        insert(from_lane(key, lane));
        lanes ^= 1U << lane;
      } while (lanes != 0);
    }
    last_ = from_lane(keys_[kPerLane - 1], kWarpSize - 1);
  }

  // Calls visit(place, key) for this lane's share of the k places.
  template <class Visit>
  void for_each(const Visit& visit) const {
#pragma unroll
    for (int slot = 0; slot < kPerLane; ++slot) {
      if (first_place_ + slot >= 0) visit(first_place_ + slot, keys_[slot]);
    }
  }

 private:
  static constexpr int kPlaces = kWarpSize * kPerLane;

  // A merge takes about as many instructions as this many insertions.
  static constexpr int kMostInsertions = 7;

  void insert(Key key) {
    const Key handed_up = shuffled(keys_[kPerLane - 1], [](uint32 word) { return __shfl_up_sync(kAllLanes, word, 1); });
#pragma unroll
    for (int slot = kPerLane - 1; slot > 0; --slot) keys_[slot] = smaller(keys_[slot], larger(keys_[slot - 1], key));
    keys_[0] = smaller(keys_[0], ((lane_index() > 0) & (key < handed_up)) ? handed_up : key);
  }

  // One step of a bitonic network.
  static Key exchange(Key key, int bit, bool keeps_smaller) {
    const Key other = copy_across(key, bit);
    return (other < key) == keeps_smaller ? other : key;
  }

  static Key sort_descending(Key key) {
#pragma unroll
    for (int run = 2; run <= kWarpSize; run *= 2) {
#pragma unroll
      for (int bit = run / 2; bit > 0; bit /= 2) {
        key = exchange(key, bit, ((lane_index() & bit) == 0) == ((lane_index() & run) != 0));
      }
    }
    return key;
  }

  // The smaller of each pair, from a rising list and a falling one, are the smallest of both, and form a bitonic list.
  void merge(Key key) {
    const Key falling = sort_descending(key);
#pragma unroll
    for (int slot = 0; slot < kPerLane; ++slot) {
      const int source = (lane_index() * kPerLane) + slot - (kPlaces - kWarpSize);
      const Key partner = kPerLane == 1 ? falling : from_lane(falling, source & (kWarpSize - 1));
      if (source >= 0) keys_[slot] = smaller(keys_[slot], partner);
    }
#pragma unroll
    for (int bit = kWarpSize / 2; bit > 0; bit /= 2) {
#pragma unroll
      for (Key& each : keys_) each = exchange(each, bit, (lane_index() & bit) == 0);
    }
#pragma unroll
    for (int bit = kPerLane / 2; bit > 0; bit /= 2) {
#pragma unroll
      for (int slot = 0; slot < kPerLane; ++slot) {
        if ((slot & bit) != 0) continue;
        const Key low = smaller(keys_[slot], keys_[slot | bit]);
        keys_[slot | bit] = larger(keys_[slot], keys_[slot | bit]);
        keys_[slot] = low;
      }
    }
  }

  Key keys_[kPerLane];
  int first_place_;
  Key last_;
};

}  // namespace jitops::kernels::clouds
