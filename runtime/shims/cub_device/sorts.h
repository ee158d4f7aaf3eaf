// cub::DeviceRadixSort and its segmented forms.
#pragma once

#include "shims/algorithms/orders.h"
#include "shims/cub_device/calls.h"

namespace jitops::algorithms {

template <class T>
struct Column {
  const T* in;
  T* out;

  const T* source(Gpu& gpu, int64_t count) const { return algorithms::apart_from(gpu, count, in, out); }

  auto moved(Gpu& gpu, int64_t count, const int64_t* order) const {
    using Word = Unsigned<std::min<size_t>(alignof(T), 8)>;
    using Item = Words<Word, sizeof(T) / sizeof(Word)>;
    const auto* const items = reinterpret_cast<const Item*>(in);
    return algorithms::in_order(order, algorithms::apart_from(gpu, count, items, out), reinterpret_cast<Item*>(out));
  }
};

// The result goes to the other buffer, which the call that sorts then makes current.
template <class T>
Column<T> flipped(const void* scratch, cub::DoubleBuffer<T>& buffers) {
  const Column<T> column{buffers.Current(), buffers.Alternate()};
  if (scratch != nullptr) buffers.selector ^= 1;
  return column;
}

template <class Action>
Action together(Action only) {
  return only;
}
template <class First, class Second>
Both<First, Second> together(First first, Second second) {
  return {first, second};
}

struct Whole {};

template <class Begins, class Ends>
struct Parts {
  int64_t count;
  Segments<Begins, Ends> ranges;
};

template <class Begins, class Ends>
Parts<Begins, Ends> parts(int64_t count, Begins begins, Ends ends) {
  return {count, {begins, ends}};
}

// Items that are in no segment are not written.
template <class Extent, class Key, class... Value>
cudaError_t radix_sort(JITOPS_SCRATCH, cudaStream_t stream, int64_t count, Extent extent, DigitOrder digits,
                       Column<Key> keys, Column<Value>... values) {
  return cub_call(scratch, scratch_bytes, count, stream, [&](Gpu& gpu) {
    // Programs round the last bit up, and bits that a key lacks cannot tell two apart.
    digits.end_bit = std::min<int>(digits.end_bit, 8 * sizeof(Key));
    TORCH_CHECK(digits.begin_bit >= 0 && digits.begin_bit <= digits.end_bit, "CUB: cannot sort by bits ",
                digits.begin_bit, " to ", digits.end_bit);
    if (count == 0) return;
    const auto move = [&](const int64_t* order) {
      return algorithms::together(keys.moved(gpu, count, order), values.moved(gpu, count, order)...);
    };
    if constexpr (!std::is_same_v<Extent, Whole>) {
      TORCH_CHECK(extent.count >= 0, "CUB: the number of segments is negative: ", extent.count);
      const int64_t* const order = algorithms::order_by_digits(gpu, count, keys.in, digits);
      gpu.each_in_ranges(extent.count, extent.ranges,
                         move(algorithms::order_within(gpu, count, order, extent.count, extent.ranges)));
    } else if constexpr ((kIsOneWord<Value> && ...)) {
      algorithms::sort_by_digits(gpu, count, digits, keys.source(gpu, count), keys.out, values.source(gpu, count)...,
                                 values.out...);
    } else {
      gpu.each(count, move(algorithms::order_by_digits(gpu, count, keys.in, digits)));
    }
  });
}

}  // namespace jitops::algorithms

// NOLINTBEGIN(*-identifier-naming, *-macro-parentheses): the names are CUB's
namespace cub {

// A class's four sorts in one direction. It says what its own parameters are with the macros that these use.
#define JITOPS_SORT(is_descending, ...) \
  using namespace jitops::algorithms;   \
  return radix_sort(scratch, scratch_bytes, stream, count, JITOPS_EXTENT, {JITOPS_BITS, is_descending}, __VA_ARGS__)
#define JITOPS_SORTS(Keys, Pairs, is_descending)                                                                   \
  template <class Key JITOPS_TYPES>                                                                                \
  static cudaError_t Keys(JITOPS_SCRATCH, const Key* keys, Key* keys_out, JITOPS_REST, JITOPS_STREAM) {            \
    JITOPS_SORT(is_descending, Column<Key>{keys, keys_out});                                                       \
  }                                                                                                                \
  template <class Key JITOPS_TYPES>                                                                                \
  static cudaError_t Keys(JITOPS_SCRATCH, DoubleBuffer<Key>& keys, JITOPS_REST, JITOPS_STREAM) {                   \
    JITOPS_SORT(is_descending, flipped(scratch, keys));                                                            \
  }                                                                                                                \
  template <class Key, class Value JITOPS_TYPES>                                                                   \
  static cudaError_t Pairs(JITOPS_SCRATCH, const Key* keys, Key* keys_out, const Value* values, Value* values_out, \
                           JITOPS_REST, JITOPS_STREAM) {                                                           \
    JITOPS_SORT(is_descending, Column<Key>{keys, keys_out}, Column<Value>{values, values_out});                    \
  }                                                                                                                \
  template <class Key, class Value JITOPS_TYPES>                                                                   \
  static cudaError_t Pairs(JITOPS_SCRATCH, DoubleBuffer<Key>& keys, DoubleBuffer<Value>& values, JITOPS_REST,      \
                           JITOPS_STREAM) {                                                                        \
    JITOPS_SORT(is_descending, flipped(scratch, keys), flipped(scratch, values));                                  \
  }

#define JITOPS_BITS begin_bit, end_bit
#define JITOPS_TYPES
#define JITOPS_REST int64_t count, int begin_bit = 0, int end_bit = 8 * sizeof(Key)
#define JITOPS_EXTENT Whole()
struct DeviceRadixSort {
  JITOPS_SORTS(SortKeys, SortPairs, false)
  JITOPS_SORTS(SortKeysDescending, SortPairsDescending, true)
};
#undef JITOPS_TYPES
#undef JITOPS_REST
#undef JITOPS_EXTENT

#define JITOPS_TYPES , class Begins, class Ends
#define JITOPS_REST \
  int64_t count, int64_t segments, Begins begins, Ends ends, int begin_bit = 0, int end_bit = 8 * sizeof(Key)
#define JITOPS_EXTENT parts(segments, begins, ends)
struct DeviceSegmentedRadixSort {
  JITOPS_SORTS(SortKeys, SortPairs, false)
  JITOPS_SORTS(SortKeysDescending, SortPairsDescending, true)
};
#undef JITOPS_BITS
#undef JITOPS_REST

#define JITOPS_BITS 0, 8 * sizeof(Key)
#define JITOPS_REST int64_t count, int64_t segments, Begins begins, Ends ends
struct DeviceSegmentedSort {
  JITOPS_SORTS(SortKeys, SortPairs, false)
  JITOPS_SORTS(SortKeysDescending, SortPairsDescending, true)
  JITOPS_SORTS(StableSortKeys, StableSortPairs, false)
  JITOPS_SORTS(StableSortKeysDescending, StableSortPairsDescending, true)
};
#undef JITOPS_BITS
#undef JITOPS_TYPES
#undef JITOPS_REST
#undef JITOPS_EXTENT
#undef JITOPS_SORTS
#undef JITOPS_SORT

}  // namespace cub
// NOLINTEND(*-identifier-naming, *-macro-parentheses)
