// Stable sorts. Most return an order: for every place, the index of the item that belongs there.
#pragma once

#include "shims/algorithms/folds.h"

namespace jitops::algorithms {

template <class T>
inline constexpr bool kIsReal =
    std::is_floating_point_v<T> || std::is_same_v<T, c10::Half> || std::is_same_v<T, c10::BFloat16> ||
    std::is_same_v<T, __half> || std::is_same_v<T, __nv_bfloat16>;

template <class T>
inline constexpr bool kHasDigits = (std::is_integral_v<T> || kIsReal<T>) && sizeof(T) <= 8;

template <size_t kBytes>
using Unsigned = std::tuple_element_t<kBytes == 8 ? 3 : kBytes / 2, std::tuple<uint8_t, uint16_t, uint32_t, uint64_t>>;

struct DigitOrder {
  int begin_bit;
  int end_bit;
  bool is_descending;
};

// The runtime's sort moves such values along with their keys.
template <class T>
inline constexpr bool kIsOneWord = sizeof(T) <= 8 && alignof(T) == sizeof(T);

// With null for `values`, each key's value is its index. With void for their type, there are none.
template <class Key, class Value = void>
void sort_by_digits(Gpu& gpu, int64_t count, DigitOrder order, const Key* keys, Key* sorted_keys,
                    const Value* values = nullptr, Value* sorted_values = nullptr) {
  static_assert(kHasDigits<Key>, "jitops lacks radix sorts of keys that are not numbers");
  jitops_ext_sort job{sizeof job, count, keys, values, sorted_keys, sorted_values, sizeof(Key)};
  if constexpr (!std::is_void_v<Value>) job.value_bytes = sizeof(Value);
  job.key_kind = std::is_signed_v<Key> ? JITOPS_EXT_SIGNED_KEYS : JITOPS_EXT_UNSIGNED_KEYS;
  if (kIsReal<Key>) job.key_kind = JITOPS_EXT_REAL_KEYS;
  job.begin_bit = order.begin_bit;
  job.end_bit = order.end_bit;
  job.is_descending = order.is_descending ? 1 : 0;
  const auto bytes = static_cast<int64_t>(ext::gpu().sort_scratch_bytes(&job));
  ext::require(ext::gpu().sort(&job, gpu.allocate<char>(bytes), nullptr));
}

template <class Keys>
const int64_t* order_by_digits(Gpu& gpu, int64_t count, Keys keys, DigitOrder order) {
  using Key = ValueOf<Keys>;
  if constexpr (std::is_pointer_v<Keys>) {
    auto* const indices = gpu.allocate<int64_t>(count);
    algorithms::sort_by_digits<Key, int64_t>(gpu, count, order, keys, gpu.allocate<Key>(count), nullptr, indices);
    return indices;
  } else {
    return algorithms::order_by_digits(gpu, count, algorithms::saved<Key>(gpu, count, keys), order);
  }
}

// Sorting again, by where each item's segment begins, sends every item back to its segment.
template <class Ranges>
const int64_t* order_within(Gpu& gpu, int64_t count, const int64_t* order, int64_t segments, Ranges ranges) {
  int64_t* const homes = algorithms::saved<int64_t>(gpu, count, Counted<int64_t>{0, 1});
  gpu.each_in_ranges(segments, ranges, MarkRange{homes});
  const auto* const keys = algorithms::saved<int64_t>(gpu, count, Picked<const int64_t*, const int64_t*>{homes, order});
  auto* const sorted = gpu.allocate<int64_t>(count);
  algorithms::sort_by_digits(gpu, count, {0, 64 - __builtin_clzll(count), false}, keys, homes, order, sorted);
  return sorted;
}

template <class Machine, class Keys, class Less>
const int64_t* order_by_comparison(Machine& machine, int64_t count, Keys keys, Less less) {
  int64_t* order = algorithms::saved<int64_t>(machine, count, Counted<int64_t>{0, 1});
  if constexpr (std::is_same_v<Machine, Cpu>) {
    std::stable_sort(order, order + count, [&](int64_t a, int64_t b) { return less(keys[a], keys[b]); });
  } else {
    // A comparison that is no strict order, as with NaN, leaves gaps in a merge. These must still hold indices.
    int64_t* merged = algorithms::saved<int64_t>(machine, count, Counted<int64_t>{0, 1});
    for (int64_t width = 1; width < count; width *= 2) {
      machine.each(count, Merge<Keys, Less>{{keys, order}, merged, count, width, less});
      std::swap(order, merged);
    }
  }
  return order;
}

template <class In, class Out>
Copy<Picked<In, const int64_t*>, Out> in_order(const int64_t* order, In in, Out out) {
  return {{in, order}, out};
}

}  // namespace jitops::algorithms
