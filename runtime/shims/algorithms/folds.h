// Reductions, scans and selections, as CUB and Thrust share them. T is the type that totals are kept in.
#pragma once

#include "shims/algorithms/machines.h"

namespace jitops::algorithms {

template <class Machine, class In, class Out>
void copy_items(Machine& machine, int64_t count, In in, Out out) {
  machine.each(count, Copy<In, Out>{in, out});
}

// A copy, for algorithms that overwrite their input.
template <class T, class Machine, class In>
T* saved(Machine& machine, int64_t count, In in) {
  T* const items = machine.template allocate<T>(count);
  algorithms::copy_items(machine, count, in, items);
  return items;
}

// The input, or a copy if it is also the output.
template <class Machine, class In, class Out>
In apart_from(Machine& machine, int64_t count, In in, Out out) {
  if constexpr (std::is_pointer_v<In> && std::is_pointer_v<Out>) {
    if (static_cast<const void*>(in) == out) return algorithms::saved<ValueOf<In>>(machine, count, in);
  }
  return in;
}

template <class T, class In>
WithNumbers<T, Counted<int64_t>, In> with_places(In in) {
  return {{0, 1}, in};
}

template <class T, class Keys, class Equal, class In>
WithNumbers<T, Heads<Keys, Equal>, In> with_heads(Keys keys, Equal equal, In in) {
  return {{keys, equal}, in};
}

template <class T, class Machine, class In, class Operator, class Out>
void fold_after(Machine& machine, int64_t count, In in, T initial, Operator combine, Out out) {
  machine.template fold<T>(count, in, combine, StoreAfter<T, Operator, Out>{initial, combine, out});
}

template <class T, class Machine, class In, class Operator, class Out>
void scan_through(Machine& machine, int64_t count, In in, Operator combine, Out out) {
  constexpr bool kIsPlainSum = std::is_same_v<Machine, Gpu> && std::is_same_v<Operator, Add> && std::is_integral_v<T> &&
                               sizeof(T) >= 4 && std::is_same_v<Out, T*> && std::is_convertible_v<In, const T*>;
  // torch needs one pass and no compiler. Signed and unsigned sums wrap around alike.
  if constexpr (kIsPlainSum) {
    if (count == 0) return;
    const c10::ScalarType dtype = sizeof(T) == 4 ? at::kInt : at::kLong;
    const auto options = at::TensorOptions().dtype(dtype).device(ext::cuda_device(c10::cuda::current_device()));
    at::Tensor sums = at::from_blob(out, {count}, options);
    at::cumsum_out(sums, in == out ? sums : at::from_blob(const_cast<T*>(in), {count}, options), 0, dtype);
  } else {
    machine.template scan<T>(count, in, combine, Inclusive<Out>{out});
  }
}

template <class T, class Machine, class In, class Operator, class Out>
void scan_before(Machine& machine, int64_t count, In in, T initial, Operator combine, Out out) {
  machine.template scan<T>(count, in, combine, StoreAfter<T, Operator, Out>{initial, combine, out});
}

// The output may be the keys, so the heads of the runs are found first.
template <class T, class Machine, class Keys, class Equal, class In, class Operator, class Emit>
void scan_runs(Machine& machine, int64_t count, Keys keys, Equal equal, In in, Operator combine, Emit emit) {
  bool* const heads = algorithms::saved<bool>(machine, count, Heads<Keys, Equal>{keys, equal});
  machine.template scan<Numbered<T>>(count, WithNumbers<T, bool*, In>{heads, in}, WithinRuns<Operator>{combine}, emit);
}

// Each of `choices` is 1 or 0.
template <class Machine, class In, class Choices, class Out, class Count>
void compact(Machine& machine, int64_t count, In in, Choices choices, Out out, Count chosen) {
  if (count == 0) return algorithms::copy_items(machine, 1, Repeated<int64_t>{0}, chosen);
  machine.template scan<int64_t>(count, choices, Add{}, Compact<In, Out, Count>{in, out, chosen, count - 1});
}

template <class T, class Machine, class Keys, class Equal, class In, class Operator, class KeysOut, class Out,
          class Count>
void fold_runs(Machine& machine, int64_t count, Keys keys, Equal equal, In in, Operator combine, KeysOut keys_out,
               Out out, Count runs) {
  if (count == 0) return algorithms::copy_items(machine, 1, Repeated<int64_t>{0}, runs);
  machine.template scan<Numbered<T>>(count, algorithms::with_heads<T>(keys, equal, in), WithinRuns<Operator>{combine},
                                     RunTotals<Keys, KeysOut, Out, Count>{keys, keys_out, out, runs, count - 1});
}

}  // namespace jitops::algorithms
