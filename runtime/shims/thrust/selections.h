// Thrust's algorithms that keep some of their items.
#pragma once

#include "shims/thrust/policies.h"

namespace jitops::algorithms::for_thrust {

template <class Machine, class In, class Choices, class Out>
Out keep(Machine& machine, int64_t items, In in, Choices choices, Out out) {
  auto* const kept = machine.template allocate<int64_t>(1);
  algorithms::compact(machine, items, in, choices, out, kept);
  return out + machine.read(kept);
}

template <class Machine, class Items, class Choices>
Items keep_in_place(Machine& machine, int64_t count, Items items, Choices choices) {
  return for_thrust::keep(machine, count, algorithms::saved<ValueOf<Items>>(machine, count, items),
                          algorithms::saved<bool>(machine, count, choices), items);
}

template <class Stencil, class Predicate>
Matches<Mapped<Stencil, Predicate>> where(Stencil stencil, Predicate predicate, bool wanted) {
  return {{stencil, predicate}, wanted};
}

template <class Machine, class In, class Stencil, class Out, class Predicate>
Out copy_if(Machine& machine, In first, In last, Stencil stencil, Out out, Predicate predicate) {
  return for_thrust::keep(machine, algorithms::length(first, last), first, for_thrust::where(stencil, predicate, true),
                          out);
}

template <class Machine, class In, class Out, class Predicate>
Out copy_if(Machine& machine, In first, In last, Out out, Predicate predicate) {
  return for_thrust::copy_if(machine, first, last, first, out, predicate);
}

template <class Machine, class Items, class Stencil, class Predicate>
Items remove_if(Machine& machine, Items first, Items last, Stencil stencil, Predicate predicate) {
  return for_thrust::keep_in_place(machine, algorithms::length(first, last), first,
                                   for_thrust::where(stencil, predicate, false));
}

template <class Machine, class Items, class Predicate>
Items remove_if(Machine& machine, Items first, Items last, Predicate predicate) {
  return for_thrust::remove_if(machine, first, last, first, predicate);
}

template <class Machine, class Items, class T>
Items remove(Machine& machine, Items first, Items last, T value) {
  return for_thrust::remove_if(machine, first, last, EqualTo<T>{value});
}

template <class Machine, class In, class Out, class Equal = Equals>
Out unique_copy(Machine& machine, In first, In last, Out out, Equal equal = {}) {
  return for_thrust::keep(machine, algorithms::length(first, last), first, Heads<In, Equal>{first, equal}, out);
}

template <class Machine, class Items, class Equal = Equals>
Items unique(Machine& machine, Items first, Items last, Equal equal = {}) {
  return for_thrust::keep_in_place(machine, algorithms::length(first, last), first, Heads<Items, Equal>{first, equal});
}

template <class Machine, class Keys, class Values, class Equal = Equals>
std::pair<Keys, Values> unique_by_key(Machine& machine, Keys first, Keys last, Values values, Equal equal = {}) {
  const Values end =
      for_thrust::keep_in_place(machine, algorithms::length(first, last), values, Heads<Keys, Equal>{first, equal});
  return {for_thrust::unique(machine, first, last, equal), end};
}

}  // namespace jitops::algorithms::for_thrust

namespace thrust {

JITOPS_THRUST_ALGORITHM(copy_if)
JITOPS_THRUST_ALGORITHM(remove)
JITOPS_THRUST_ALGORITHM(remove_if)
JITOPS_THRUST_ALGORITHM(unique)
JITOPS_THRUST_ALGORITHM(unique_by_key)
JITOPS_THRUST_ALGORITHM(unique_copy)

}  // namespace thrust
