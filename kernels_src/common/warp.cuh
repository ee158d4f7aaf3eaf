// Operations in which a whole warp takes part.
#pragma once

#include "common/basics.cuh"

namespace jitops::kernels {

inline constexpr uint32 kAllLanes = ~0U;

inline int thread_index() { return static_cast<int>(threadIdx.x); }
inline int lane_index() { return static_cast<int>(threadIdx.x % kWarpSize); }
inline int warp_index() { return static_cast<int>(threadIdx.x / kWarpSize); }
inline uint32 lanes_below() { return (1U << lane_index()) - 1; }

inline uint32 ballot(bool vote) { return __ballot_sync(kAllLanes, vote); }

// Applies a shuffle to each word of a value.
template <class T, class Shuffle>
T shuffled(const T& value, const Shuffle& shuffle) {
  static_assert(sizeof(T) % sizeof(uint32) == 0);
  constexpr int kWords = sizeof(T) / sizeof(uint32);  // NOLINT(*-sizeof-expression): T may be uint32
  struct Words {
    uint32 word[kWords];
  };
  auto words = bit_cast<Words>(value);
#pragma unroll
  for (uint32& word : words.word) word = shuffle(word);
  return bit_cast<T>(words);
}

template <class T>
T from_lane(const T& value, int lane) {
  return shuffled(value, [&](uint32 word) { return __shfl_sync(kAllLanes, word, lane); });
}

// Every lane gets the result.
template <class T, class Combine>
T warp_reduce(T value, const Combine& combine) {
#pragma unroll
  for (int distance = kWarpSize / 2; distance > 0; distance /= 2) {
    value = combine(value, __shfl_xor_sync(kAllLanes, value, distance));
  }
  return value;
}

// Every lane gets the sum over its team, an aligned group of `lanes`, which is a power of two.
template <class T>
T team_sum(T value, int lanes) {
  for (int distance = lanes / 2; distance > 0; distance /= 2) value += __shfl_xor_sync(kAllLanes, value, distance);
  return value;
}

// The team's total of terms[lane % kCount]. Each of the first stages halves what a lane still carries.
template <int kLanes, int kCount>
float team_total(float (&terms)[kCount]) {
  static_assert(kCount <= kLanes);
#pragma unroll
  for (int bit = 1; bit < kCount; bit *= 2) {
    const bool is_high = (threadIdx.x & bit) != 0;
#pragma unroll
    for (int index = 0; index < kCount; index += 2 * bit) {
      const float low = terms[index];
      const float high = terms[index + bit];
      terms[index] = (is_high ? high : low) + __shfl_xor_sync(kAllLanes, is_high ? low : high, bit);
    }
  }
#pragma unroll
  for (int bit = kCount; bit < kLanes; bit *= 2) terms[0] += __shfl_xor_sync(kAllLanes, terms[0], bit);
  return terms[0];
}

// The even lane of each pair gets the pair's sum of `even`, and the odd lane its sum of `odd`.
template <class T>
T total_of_pair(T even, T odd) {
  const bool is_odd = lane_index() % 2 != 0;
  return (is_odd ? odd : even) + __shfl_xor_sync(kAllLanes, is_odd ? even : odd, 1);
}

// The sum over this lane and those below it.
template <class T>
T warp_running_sum(T value) {
#pragma unroll
  for (int distance = 1; distance < kWarpSize; distance *= 2) {
    const T lower = __shfl_up_sync(kAllLanes, value, distance);
    if (lane_index() >= distance) value += lower;
  }
  return value;
}

}  // namespace jitops::kernels
