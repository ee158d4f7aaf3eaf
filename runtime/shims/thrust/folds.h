// Thrust's reductions and scans.
#pragma once

#include "shims/thrust/policies.h"

namespace jitops::algorithms::for_thrust {

template <class Machine, class In, class T, class Operator>
T folded(Machine& machine, int64_t count, In in, T initial, Operator combine) {
  T* const total = machine.template allocate<T>(1);
  algorithms::fold_after(machine, count, in, initial, combine, total);
  return machine.read(total);
}

template <class Machine, class In, class T = ValueOf<In>, class Operator = Add>
T reduce(Machine& machine, In first, In last, T initial = {}, Operator combine = {}) {
  return for_thrust::folded(machine, algorithms::length(first, last), first, initial, combine);
}

template <class Machine, class In, class Function, class T, class Operator>
T transform_reduce(Machine& machine, In first, In last, Function function, T initial, Operator combine) {
  return for_thrust::folded(machine, algorithms::length(first, last), Mapped<In, Function>{first, function}, initial,
                            combine);
}

template <class Machine, class Left, class Right, class T, class Operator = Add, class Product = std::multiplies<T>>
T inner_product(Machine& machine, Left first, Left last, Right right, T initial, Operator combine = {},
                Product product = {}) {
  return for_thrust::folded(machine, algorithms::length(first, last),
                            Combined<Left, Right, Product>{first, right, product}, initial, combine);
}

template <class Machine, class In, class Predicate>
int64_t count_if(Machine& machine, In first, In last, Predicate predicate) {
  return for_thrust::folded(machine, algorithms::length(first, last),
                            Matches<Mapped<In, Predicate>>{{first, predicate}, true}, int64_t{0}, Add{});
}

template <class Machine, class In, class T>
int64_t count(Machine& machine, In first, In last, T value) {
  return for_thrust::count_if(machine, first, last, EqualTo<T>{value});
}

template <class Machine, class In, class Less = Precedes>
In min_element(Machine& machine, In first, In last, Less less = {}) {
  if (algorithms::length(first, last) == 0) return last;
  using Placed = Numbered<ValueOf<In>>;
  auto* const best = machine.template allocate<Placed>(1);
  machine.template fold<Placed>(last - first, algorithms::with_places<ValueOf<In>>(first), Least<ByValue<Less>>{{less}},
                                StoreTotal<Placed*>{best});
  return first + machine.read(&best->number);
}

template <class Machine, class In, class Less = Precedes>
In max_element(Machine& machine, In first, In last, Less less = {}) {
  return for_thrust::min_element(machine, first, last, Reversed<Less>{less});
}

template <class Machine, class In, class Out, class Operator = Add>
Out inclusive_scan(Machine& machine, In first, In last, Out out, Operator combine = {}) {
  algorithms::scan_through<ValueOf<In>>(machine, algorithms::length(first, last), first, combine, out);
  return out + (last - first);
}

template <class Machine, class In, class Out, class T = ValueOf<In>, class Operator = Add>
Out exclusive_scan(Machine& machine, In first, In last, Out out, T initial = {}, Operator combine = {}) {
  algorithms::scan_before(machine, algorithms::length(first, last), first, initial, combine, out);
  return out + (last - first);
}

template <class Machine, class Keys, class In, class Out, class Equal = Equals, class Operator = Add>
Out inclusive_scan_by_key(Machine& machine, Keys first, Keys last, In in, Out out, Equal equal = {},
                          Operator combine = {}) {
  algorithms::scan_runs<ValueOf<In>>(machine, algorithms::length(first, last), first, equal, in, combine,
                                     InclusiveInRuns<Out>{out});
  return out + (last - first);
}

template <class Machine, class Keys, class In, class Out, class T = ValueOf<In>, class Equal = Equals,
          class Operator = Add>
Out exclusive_scan_by_key(Machine& machine, Keys first, Keys last, In in, Out out, T initial = {}, Equal equal = {},
                          Operator combine = {}) {
  algorithms::scan_runs<T>(machine, algorithms::length(first, last), first, equal, in, combine,
                           ExclusiveInRuns<T, Operator, Out>{{initial, combine, out}});
  return out + (last - first);
}

// Programs often write over the inputs, so it reads copies.
template <class Machine, class Keys, class In, class KeysOut, class Out, class Equal = Equals, class Operator = Add>
std::pair<KeysOut, Out> reduce_by_key(Machine& machine, Keys first, Keys last, In in, KeysOut keys_out, Out out,
                                      Equal equal = {}, Operator combine = {}) {
  const int64_t items = algorithms::length(first, last);
  auto* const runs = machine.template allocate<int64_t>(1);
  algorithms::fold_runs<ValueOf<In>>(machine, items, algorithms::saved<ValueOf<Keys>>(machine, items, first), equal,
                                     algorithms::saved<ValueOf<In>>(machine, items, in), combine, keys_out, out, runs);
  const int64_t written = machine.read(runs);
  return {keys_out + written, out + written};
}

}  // namespace jitops::algorithms::for_thrust

namespace thrust {

JITOPS_THRUST_ALGORITHM(count)
JITOPS_THRUST_ALGORITHM(count_if)
JITOPS_THRUST_ALGORITHM(exclusive_scan)
JITOPS_THRUST_ALGORITHM(exclusive_scan_by_key)
JITOPS_THRUST_ALGORITHM(inclusive_scan)
JITOPS_THRUST_ALGORITHM(inclusive_scan_by_key)
JITOPS_THRUST_ALGORITHM(inner_product)
JITOPS_THRUST_ALGORITHM(max_element)
JITOPS_THRUST_ALGORITHM(min_element)
JITOPS_THRUST_ALGORITHM(reduce)
JITOPS_THRUST_ALGORITHM(reduce_by_key)
JITOPS_THRUST_ALGORITHM(transform_reduce)

}  // namespace thrust
