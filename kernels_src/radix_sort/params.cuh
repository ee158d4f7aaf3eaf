// A stable radix sort that reads the keys once to count every pass's digits, and then once a pass. This is the scheme
// of Adinets and Merrill, "Onesweep: a faster least significant digit radix sort for GPUs".
#pragma once

#include "common/basics.cuh"

namespace jitops::kernels::radix_sort {

inline constexpr int kDigitBits = 8;
inline constexpr int kDigits = 1 << kDigitBits;
inline constexpr int kMostPasses = 64 / kDigitBits;
inline constexpr int kItemsPerThread = 12;

// A block has a thread for each digit, and sorts one tile.
inline constexpr int kTileItems = kDigits * kItemsPerThread;

using Count = unsigned long long;  // as atomicAdd spells 64 bits

template <int kBytes>
using Bits = Choose<kBytes == 1, uint8, Choose<kBytes == 2, uint16, Choose<kBytes == 4, uint32, uint64>>>;

// Turns a key into bits whose order, as a natural number, is the order wanted.
struct KeyOrder {
  uint64 flipped;
  int begin_bit;
  int end_bit;
  bool is_real;

  [[nodiscard]] constexpr int passes() const { return larger(1, ceil_div(end_bit - begin_bit, kDigitBits)); }

  template <class Key>
  [[nodiscard]] int digit(Key key, int pass) const {
    constexpr auto kSign = static_cast<Key>(Key{1} << ((8 * sizeof(Key)) - 1));
    // The two zeros become equal.
    if (is_real) key = static_cast<Key>(key > kSign ? ~key : key | kSign);
    const int shift = begin_bit + (pass * kDigitBits);
    const int mask = (1 << smaller(end_bit - shift, kDigitBits)) - 1;
    return static_cast<int>((key ^ static_cast<Key>(flipped)) >> shift) & mask;
  }
};

// All of it is zero at first. It is followed by a word for each digit of each tile.
struct Counters {
  Count histograms[kMostPasses][kDigits];
  uint32 tiles_started[kMostPasses];
};

struct Params {
  const void* keys;
  const void* values;  // if null, each key's value is its index
  void* sorted_keys;
  void* sorted_values;
  Counters* counters;
  int64 count;
  KeyOrder order;
  int pass;
};

}  // namespace jitops::kernels::radix_sort
