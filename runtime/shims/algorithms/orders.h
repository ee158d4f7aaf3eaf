// Stable sorts. Each returns an order: for every place, the index of the item that belongs there.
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

JITOPS_LAZY at::Tensor new_integers(int64_t count, int bytes) {
  const c10::ScalarType dtype = bytes == 2 ? at::kShort : bytes == 4 ? at::kInt : at::kLong;
  return at::empty({count}, at::TensorOptions().dtype(dtype).device(ext::cuda_device(c10::cuda::current_device())));
}

JITOPS_LAZY const int64_t* order_of_integers(Gpu& gpu, const at::Tensor& integers) {
  return gpu.keep<int64_t>(at::argsort(integers, true, 0, false));
}

// torch sorts the narrowest integers that hold the digits, which takes the fewest passes.
template <class Keys>
const int64_t* order_by_digits(Gpu& gpu, int64_t count, Keys keys, DigitOrder order) {
  using Key = ValueOf<Keys>;
  static_assert(kHasDigits<Key>, "jitops lacks radix sorts of keys that are not numbers");
  constexpr KeyKind kKind = kIsReal<Key> ? KeyKind::real : std::is_signed_v<Key> ? KeyKind::integer : KeyKind::natural;
  const int bits = order.end_bit - order.begin_bit;
  const int bytes = bits <= 16 ? 2 : bits <= 32 ? 4 : 8;
  const uint64_t mask = bits == 0 ? 0 : ~uint64_t{0} >> (64 - bits);
  const at::Tensor digits = new_integers(count, bytes);
  gpu.each(count, WriteDigits<Key, Unsigned<sizeof(Key)>, Keys>{keys, digits.data_ptr(), mask, order.begin_bit % 64,
                                                                bytes, kKind, order.is_descending});
  return order_of_integers(gpu, digits);
}

// Sorting again, by where each item's segment begins, sends every item back to its segment.
template <class Ranges>
const int64_t* order_within(Gpu& gpu, int64_t count, const int64_t* order, int64_t segments, Ranges ranges) {
  int64_t* const homes = algorithms::saved<int64_t>(gpu, count, Counted<int64_t>{0, 1});
  gpu.each_in_ranges(segments, ranges, MarkRange{homes});
  const at::Tensor sorted_homes = new_integers(count, count <= INT32_MAX ? 4 : 8);
  const Picked<const int64_t*, const int64_t*> picked{homes, order};
  if (count <= INT32_MAX) {
    algorithms::copy_items(gpu, count, picked, sorted_homes.data_ptr<int32_t>());
  } else {
    algorithms::copy_items(gpu, count, picked, sorted_homes.data_ptr<int64_t>());
  }
  return algorithms::saved<int64_t>(gpu, count, decltype(picked){order, order_of_integers(gpu, sorted_homes)});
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
