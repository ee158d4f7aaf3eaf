// Moves keys and values into the order of one digit. A block sorts its tile in shared memory, learns from the tiles
// before it where each digit's run belongs, and writes the runs.
#pragma once

#include "common/block.cuh"
#include "radix_sort/params.cuh"

namespace jitops::kernels::radix_sort {

inline constexpr int kWarps = kDigits / kWarpSize;

// Eight ballots take less time than __match_any_sync, which old GPUs also lack.
inline uint32 lanes_with(int digit) {
  uint32 lanes = kAllLanes;
#pragma unroll
  for (int bit = 0; bit < kDigitBits; ++bit) {
    const bool is_set = ((digit >> bit) & 1) != 0;
    const uint32 set = ballot(is_set);
    lanes &= is_set ? set : ~set;
  }
  return lanes;
}

// One digit's count in every tile. A tile publishes its own count at once, and the total up to itself when it has that.
// The word's top byte says which, and for which pass, so that the passes share the words without clearing them.
class DigitCounts {
 public:
  DigitCounts(const Params& params, int digit)
      : words_(reinterpret_cast<Count*>(params.counters + 1) + digit), own_mark_((2 * params.pass) + 1) {}

  void publish_own(int64 tile, Count count) const { words_[tile * kDigits] = count | (own_mark_ << kCountBits); }
  void publish_total(int64 tile, Count total) const {
    words_[tile * kDigits] = total | ((own_mark_ + 1) << kCountBits);
  }

  // Tiles are numbered as they start, so those that this waits for are running.
  [[nodiscard]] Count total_before(int64 tile) const {
    Count total = 0;
    while (tile > 0) {
      // Several loads share one wait for the cache.
      Count seen[kWindow];
#pragma unroll
      for (int back = 0; back < kWindow; ++back) seen[back] = words_[larger<int64>(tile - 1 - back, 0) * kDigits];
#pragma unroll
      for (const Count word : seen) {
        const Count mark = word >> kCountBits;
        if (tile == 0 || mark < own_mark_) break;
        total += word - (mark << kCountBits);
        tile = mark == own_mark_ ? tile - 1 : 0;
      }
    }
    return total;
  }

 private:
  static constexpr int kCountBits = 56;
  static constexpr int kWindow = 8;

  volatile Count* words_;
  Count own_mark_;
};

// With 0 for kValueBytes, there are only keys.
template <int kKeyBytes, int kValueBytes>
struct Pass {
  using Params = radix_sort::Params;
  using Key = Bits<kKeyBytes>;
  using Value = Bits<kValueBytes>;
  static constexpr int kThreads = kDigits;
  static constexpr int kBlocksPerSm = 3;

  struct Shared {
    union {
      Key keys[kTileItems];
      Value values[kValueBytes > 0 ? kTileItems : 1];
    };
    int warp_counts[kWarps][kDigits];  // and then where each warp's keys with that digit start in the tile
    int64 shifts[kDigits];             // from a place in the sorted tile to one in the output
    int tile_sums[kWarps];
    int64 histogram_sums[kWarps];
    uint32 tile;
  };

  static void run(const Params& params) {
    __shared__ Shared shared;
    if (thread_index() == 0) shared.tile = atomicAdd(&params.counters->tiles_started[params.pass], 1U);
    for (auto& counts : shared.warp_counts) counts[thread_index()] = 0;
    __syncthreads();
    const int64 tile = shared.tile;
    const int64 first = tile * kTileItems;
    const int size = static_cast<int>(smaller<int64>(params.count - first, kTileItems));

    // Places past the end take the last digit, which leaves them last.
    Key keys[kItemsPerThread];
    int places[kItemsPerThread];
    const auto digit_of = [&](int item) {
      return source(item) < size ? params.order.digit(keys[item], params.pass) : kDigits - 1;
    };
#pragma unroll
    for (int item = 0; item < kItemsPerThread; ++item) {
      keys[item] = static_cast<const Key*>(params.keys)[first + smaller(source(item), size - 1)];
    }
#pragma unroll
    for (int item = 0; item < kItemsPerThread; ++item) places[item] = rank_in_warp(digit_of(item), shared);
    __syncthreads();

    // Each thread now does the sums for the digit of its own number.
    const DigitCounts counts(params, thread_index());
    int count = 0;
    for (const auto& each : shared.warp_counts) count += each[thread_index()];
    counts.publish_own(tile, count);
    const int start = block_sum_before(count, shared.tile_sums);
    int next = start;
    for (auto& each : shared.warp_counts) {
      const int found = each[thread_index()];
      each[thread_index()] = next;
      next += found;
    }
    const auto in_all_tiles = static_cast<int64>(params.counters->histograms[params.pass][thread_index()]);
    // Its barrier also lets the other warps see those starts.
    const int64 output_start = block_sum_before(in_all_tiles, shared.histogram_sums);

#pragma unroll
    for (int item = 0; item < kItemsPerThread; ++item) {
      places[item] += shared.warp_counts[warp_index()][digit_of(item)];
      shared.keys[places[item]] = keys[item];
    }
    Value values[kItemsPerThread];
    if constexpr (kValueBytes > 0) load_values(params, first, size, values);
    const Count before = counts.total_before(tile);
    counts.publish_total(tile, before + count);
    shared.shifts[thread_index()] = output_start + static_cast<int64>(before) - start;
    __syncthreads();

    int digits[kItemsPerThread];
    for_sorted(size, [&](int item, int place) {
      const Key key = shared.keys[place];
      digits[item] = params.order.digit(key, params.pass);
      static_cast<Key*>(params.sorted_keys)[shared.shifts[digits[item]] + place] = key;
    });
    if constexpr (kValueBytes > 0) {
      __syncthreads();
#pragma unroll
      for (int item = 0; item < kItemsPerThread; ++item) shared.values[places[item]] = values[item];
      __syncthreads();
      for_sorted(size, [&](int item, int place) {
        static_cast<Value*>(params.sorted_values)[shared.shifts[digits[item]] + place] = shared.values[place];
      });
    }
  }

  // Each warp has a stretch of the tile, and goes through it in order, which keeps the sort stable.
  static int source(int item) { return (((warp_index() * kItemsPerThread) + item) * kWarpSize) + lane_index(); }

  // How many earlier keys of this warp have the same digit.
  static int rank_in_warp(int digit, Shared& shared) {
    const uint32 lanes = lanes_with(digit);
    const int leader = lowest_bit(lanes);
    int earlier = 0;
    if (lane_index() == leader) earlier = atomicAdd(&shared.warp_counts[warp_index()][digit], count_bits(lanes));
    return from_lane(earlier, leader) + count_bits(lanes & lanes_below());
  }

  static void load_values(const Params& params, int64 first, int size, Value (&values)[kItemsPerThread]) {
    const auto* const given = static_cast<const Value*>(params.values);
#pragma unroll
    for (int item = 0; item < kItemsPerThread; ++item) {
      const int64 index = first + smaller(source(item), size - 1);
      values[item] = given != nullptr ? given[index] : static_cast<Value>(index);
    }
  }

  template <class Visit>
  static void for_sorted(int size, const Visit& visit) {
#pragma unroll
    for (int item = 0; item < kItemsPerThread; ++item) {
      const int place = (item * kThreads) + thread_index();
      if (place < size) visit(item, place);
    }
  }
};

}  // namespace jitops::kernels::radix_sort
