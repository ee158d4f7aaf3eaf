// Thrust's sorts, which are all stable here, and its searches of sorted ranges.
#pragma once

#include "shims/algorithms/orders.h"
#include "shims/thrust/policies.h"

namespace jitops::algorithms::for_thrust {

template <class Machine, class Keys, class Less>
const int64_t* order_of(Machine& machine, int64_t count, Keys keys, Less less) {
  using Key = ValueOf<Keys>;
  constexpr bool kRises = std::is_same_v<Less, Precedes> || std::is_same_v<Less, std::less<Key>>;
  constexpr bool kFalls = std::is_same_v<Less, std::greater<Key>>;
  if constexpr (std::is_same_v<Machine, Gpu> && kHasDigits<Key> && (kRises || kFalls)) {
    return algorithms::order_by_digits(machine, count, keys, {0, 8 * sizeof(Key), kFalls});
  } else {
    return algorithms::order_by_comparison(machine, count, keys, less);
  }
}

template <class Machine, class Items>
void arrange(Machine& machine, int64_t count, const int64_t* order, Items items) {
  machine.each(count, algorithms::in_order(order, algorithms::saved<ValueOf<Items>>(machine, count, items), items));
}

template <class Machine, class Keys, class Less = Precedes>
void stable_sort(Machine& machine, Keys first, Keys last, Less less = {}) {
  const int64_t count = algorithms::length(first, last);
  for_thrust::arrange(machine, count, for_thrust::order_of(machine, count, first, less), first);
}

template <class Machine, class Keys, class Values, class Less = Precedes>
void stable_sort_by_key(Machine& machine, Keys first, Keys last, Values values, Less less = {}) {
  const int64_t count = algorithms::length(first, last);
  const int64_t* const order = for_thrust::order_of(machine, count, first, less);
  for_thrust::arrange(machine, count, order, first);
  for_thrust::arrange(machine, count, order, values);
}

#define JITOPS_BOUND(name, after_equals)                                                                               \
  template <class Machine, class Sorted, class Values, class Out, class Less = Precedes>                               \
  Out name(Machine& machine, Sorted first, Sorted last, Values values, Values values_end, Out out, Less less = {}) {   \
    const Ranks<Sorted, Values, Less> ranks{first, algorithms::length(first, last), values, less, after_equals};       \
    algorithms::copy_items(machine, algorithms::length(values, values_end), ranks, out);                               \
    return out + (values_end - values);                                                                                \
  }                                                                                                                    \
  template <class Machine, class Sorted, class T, class Less = Precedes>                                               \
  Sorted name(Machine& machine, Sorted first, Sorted last, T value, Less less = {}) {                                  \
    const Ranks<Sorted, Repeated<T>, Less> ranks{first, algorithms::length(first, last), {value}, less, after_equals}; \
    return first + machine.read(algorithms::saved<int64_t>(machine, 1, ranks));                                        \
  }
JITOPS_BOUND(lower_bound, false)
JITOPS_BOUND(upper_bound, true)
#undef JITOPS_BOUND

}  // namespace jitops::algorithms::for_thrust

namespace thrust {

JITOPS_THRUST_ALGORITHM(lower_bound)
JITOPS_THRUST_ALGORITHM(stable_sort)
JITOPS_THRUST_ALGORITHM(stable_sort_by_key)
JITOPS_THRUST_ALGORITHM(upper_bound)

template <class First, class... Rest>
void sort(First first, Rest... rest) {
  thrust::stable_sort(first, rest...);
}

template <class First, class... Rest>
void sort_by_key(First first, Rest... rest) {
  thrust::stable_sort_by_key(first, rest...);
}

}  // namespace thrust
