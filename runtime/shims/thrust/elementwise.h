// Thrust's algorithms that treat each item alone.
#pragma once

#include "shims/thrust/policies.h"

namespace jitops::algorithms::for_thrust {

template <class Machine, class In, class Out>
Out copy_n(Machine& machine, In first, int64_t count, Out out) {
  algorithms::copy_items(machine, count, first, out);
  return out + std::max<int64_t>(count, 0);
}

template <class Machine, class In, class Out>
Out copy(Machine& machine, In first, In last, Out out) {
  // The host's iterators may be lists or inserters.
  if constexpr (std::is_same_v<Machine, Cpu>) {
    return std::copy(first, last, out);
  } else {
    return for_thrust::copy_n(machine, first, algorithms::length(first, last), out);
  }
}

template <class Machine, class Out, class T>
Out fill_n(Machine& machine, Out out, int64_t count, T value) {
  return for_thrust::copy_n(machine, Repeated<ValueOf<Out>>{static_cast<ValueOf<Out>>(value)}, count, out);
}

template <class Machine, class Out, class T>
void fill(Machine& machine, Out first, Out last, T value) {
  for_thrust::fill_n(machine, first, algorithms::length(first, last), value);
}

template <class Machine, class Out, class T = ValueOf<Out>, class Step = T>
void sequence(Machine& machine, Out first, Out last, T start = 0, Step step = 1) {
  using Number = std::common_type_t<T, Step, ValueOf<Out>>;
  for_thrust::copy_n(machine, Counted<Number>{static_cast<Number>(start), static_cast<Number>(step)},
                     algorithms::length(first, last), first);
}

template <class Machine, class Out, class Function>
void tabulate(Machine& machine, Out first, Out last, Function function) {
  for_thrust::copy_n(machine, Mapped<Counted<int64_t>, Function>{{0, 1}, function}, algorithms::length(first, last),
                     first);
}

template <class Machine, class In, class Out, class Function>
Out transform(Machine& machine, In first, In last, Out out, Function function) {
  return for_thrust::copy_n(machine, Mapped<In, Function>{first, function}, algorithms::length(first, last), out);
}

template <class Machine, class Left, class Right, class Out, class Function>
Out transform(Machine& machine, Left first, Left last, Right right, Out out, Function function) {
  return for_thrust::copy_n(machine, Combined<Left, Right, Function>{first, right, function},
                            algorithms::length(first, last), out);
}

template <class Machine, class In, class Stencil, class Out, class Predicate>
Out copy_where(Machine& machine, int64_t count, In in, Stencil stencil, Out out, Predicate predicate) {
  machine.each(count, Where<Mapped<Stencil, Predicate>, Copy<In, Out>>{{stencil, predicate}, {in, out}});
  return out + count;
}

template <class Machine, class Left, class Right, class Stencil, class Out, class Function, class Predicate>
Out transform_if(Machine& machine, Left first, Left last, Right right, Stencil stencil, Out out, Function function,
                 Predicate predicate) {
  return for_thrust::copy_where(machine, algorithms::length(first, last),
                                Combined<Left, Right, Function>{first, right, function}, stencil, out, predicate);
}

template <class Machine, class In, class Stencil, class Out, class Function, class Predicate>
Out transform_if(Machine& machine, In first, In last, Stencil stencil, Out out, Function function,
                 Predicate predicate) {
  return for_thrust::copy_where(machine, algorithms::length(first, last), Mapped<In, Function>{first, function},
                                stencil, out, predicate);
}

template <class Machine, class In, class Out, class Function, class Predicate>
Out transform_if(Machine& machine, In first, In last, Out out, Function function, Predicate predicate) {
  return for_thrust::transform_if(machine, first, last, first, out, function, predicate);
}

template <class Machine, class Items, class Predicate, class T>
void replace_if(Machine& machine, Items first, Items last, Predicate predicate, T value) {
  for_thrust::copy_where(machine, algorithms::length(first, last), Repeated<T>{value}, first, first, predicate);
}

template <class Machine, class Items, class T>
void replace(Machine& machine, Items first, Items last, T old_value, T value) {
  for_thrust::replace_if(machine, first, last, EqualTo<T>{old_value}, value);
}

template <class Machine, class In, class Out, class Function = std::minus<ValueOf<In>>>
Out adjacent_difference(Machine& machine, In first, In last, Out out, Function function = {}) {
  const int64_t count = algorithms::length(first, last);
  if (count == 0) return out;
  auto* const items = algorithms::saved<ValueOf<In>>(machine, count, first);
  return for_thrust::transform(machine, items + 1, items + count, items, for_thrust::copy_n(machine, items, 1, out),
                               function);
}

template <class Machine, class In, class Function>
In for_each_n(Machine& machine, In first, int64_t count, Function function) {
  machine.each(count, Visit<In, Function>{first, function});
  return first + std::max<int64_t>(count, 0);
}

template <class Machine, class In, class Function>
In for_each(Machine& machine, In first, In last, Function function) {
  return for_thrust::for_each_n(machine, first, algorithms::length(first, last), function);
}

template <class Machine, class Places, class In, class Out>
Out gather(Machine& machine, Places first, Places last, In in, Out out) {
  return for_thrust::copy_n(machine, Picked<In, Places>{in, first}, algorithms::length(first, last), out);
}

template <class Machine, class In, class Places, class Out>
void scatter(Machine& machine, In first, In last, Places places, Out out) {
  algorithms::copy_items(machine, algorithms::length(first, last), first, Picked<Out, Places>{out, places});
}

template <class Machine, class Items>
void reverse(Machine& machine, Items first, Items last) {
  const int64_t count = algorithms::length(first, last);
  algorithms::copy_items(machine, count, algorithms::saved<ValueOf<Items>>(machine, count, first),
                         thrust::make_reverse_iterator(last));
}

}  // namespace jitops::algorithms::for_thrust

namespace jitops::algorithms {

template <class T>
inline constexpr bool kIsDevicePointer = false;
template <class T>
inline constexpr bool kIsDevicePointer<thrust::device_ptr<T>> = true;

template <class In, class Out>
inline constexpr bool kCrosses = (kMemoryOf<In> | kMemoryOf<Out>) == (kHostMemory | kDeviceMemory);

template <class In, class Out>
Out copy_across(In first, int64_t count, Out out) {
  using T = ValueOf<In>;
  if (count <= 0) return out;
  Gpu gpu;
  Cpu cpu;
  if constexpr (kMemoryOf<In> == kHostMemory) {
    T* const on_host = cpu.allocate<T>(count);
    std::copy_n(first, count, on_host);
    if constexpr (std::is_same_v<Out, thrust::device_ptr<T>>) {
      cudaMemcpy(out.get(), on_host, count * sizeof(T), cudaMemcpyHostToDevice);
    } else {
      T* const on_device = gpu.allocate<T>(count);
      cudaMemcpy(on_device, on_host, count * sizeof(T), cudaMemcpyHostToDevice);
      algorithms::copy_items(gpu, count, on_device, out);
      cudaStreamSynchronize(nullptr);
    }
    return out + count;
  } else {
    T* const on_host = cpu.allocate<T>(count);
    if constexpr (kIsDevicePointer<In>) {
      cudaMemcpy(on_host, first.get(), count * sizeof(T), cudaMemcpyDeviceToHost);
    } else {
      cudaMemcpy(on_host, algorithms::saved<T>(gpu, count, first), count * sizeof(T), cudaMemcpyDeviceToHost);
    }
    return std::copy_n(on_host, count, out);
  }
}

}  // namespace jitops::algorithms

namespace thrust {

JITOPS_THRUST_ALGORITHM(adjacent_difference)
JITOPS_THRUST_ALGORITHM(copy)
JITOPS_THRUST_ALGORITHM(copy_n)
JITOPS_THRUST_ALGORITHM(fill)
JITOPS_THRUST_ALGORITHM(fill_n)
JITOPS_THRUST_ALGORITHM(for_each)
JITOPS_THRUST_ALGORITHM(for_each_n)
JITOPS_THRUST_ALGORITHM(gather)
JITOPS_THRUST_ALGORITHM(replace)
JITOPS_THRUST_ALGORITHM(replace_if)
JITOPS_THRUST_ALGORITHM(reverse)
JITOPS_THRUST_ALGORITHM(scatter)
JITOPS_THRUST_ALGORITHM(sequence)
JITOPS_THRUST_ALGORITHM(tabulate)
JITOPS_THRUST_ALGORITHM(transform)
JITOPS_THRUST_ALGORITHM(transform_if)

// Only copies may go between the host and the device.

template <class In, class Count, class Out, std::enable_if_t<jitops::algorithms::kCrosses<In, Out>, int> = 0>
Out copy_n(In first, Count count, Out out) {
  return jitops::algorithms::copy_across(first, count, out);
}

template <class In, class Out, std::enable_if_t<jitops::algorithms::kCrosses<In, Out>, int> = 0>
Out copy(In first, In last, Out out) {
  return jitops::algorithms::copy_across(first, std::distance(first, last), out);
}

}  // namespace thrust
