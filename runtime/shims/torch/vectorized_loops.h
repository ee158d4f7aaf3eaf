// ATen's maps and reductions of arrays, a vector at a time.
#pragma once

#include "shims/torch/vectorized.h"

namespace jitops::ext {

// The function may take its vectors by reference.
template <class Function, class... Ts>
auto apply_to_lanes(const Function& function, int64_t count, const Ts*... inputs) {
  static_assert(!(shared::kIsFloat16<Ts> || ...), "jitops lacks at::vec's maps and reductions of 16-bit floats");
  return [&](auto... vectors) { return function(vectors...); }(at::vec::Vectorized<Ts>::loadu(inputs, count)...);
}

template <class T, class Function, class... Ts>
void map_vectors(const Function& function, int64_t size, T* output, const Ts*... inputs) {
  for (int64_t done = 0; done < size; done += at::vec::Vectorized<T>::size())
    apply_to_lanes(function, size - done, inputs + done...).store(output + done, size - done);
}

template <class T, class Reduce>
T reduce_lanes(const Reduce& reduce, at::vec::Vectorized<T> vector, int64_t count) {
  at::vec::Vectorized<T> total = vector;
  for (int64_t lane = 1; lane < count; ++lane) {
    at::vec::Vectorized<T> next(vector[lane]);
    total = reduce(total, next);
  }
  return total[0];
}

template <class T, class Map, class Reduce, class... Ts>
T reduce_vectors(const Map& map, const Reduce& reduce, int64_t size, const Ts*... inputs) {
  using Vector = at::vec::Vectorized<T>;
  Vector total = apply_to_lanes(map, size, inputs...);
  for (int64_t done = Vector::size(); done < size; done += Vector::size()) {
    Vector next = apply_to_lanes(map, size - done, inputs + done...);
    total = Vector::set(total, reduce(total, next), size - done);
  }
  return reduce_lanes(reduce, total, std::min<int64_t>(size, Vector::size()));
}

}  // namespace jitops::ext

namespace at::vec {

template <class T, class Map>
void map(const Map& function, T* output, const T* a, int64_t size) {
  jitops::ext::map_vectors(function, size, output, a);
}

template <class T, class Map>
void map2(const Map& function, T* output, const T* a, const T* b, int64_t size) {
  jitops::ext::map_vectors(function, size, output, a, b);
}

template <class T, class Map>
void map3(const Map& function, T* output, const T* a, const T* b, const T* c, int64_t size) {
  jitops::ext::map_vectors(function, size, output, a, b, c);
}

template <class T, class Reduce>
T vec_reduce_all(const Reduce& reduce, const Vectorized<T>& vector, int64_t count = Vectorized<T>::size()) {
  return jitops::ext::reduce_lanes(reduce, vector, count);
}

template <class T, class Reduce>
T reduce_all(const Reduce& reduce, const T* a, int64_t size) {
  return jitops::ext::reduce_vectors<T>([](const Vectorized<T>& vector) { return vector; }, reduce, size, a);
}

template <class T, class Map, class Reduce>
T map_reduce_all(const Map& function, const Reduce& reduce, const T* a, int64_t size) {
  return jitops::ext::reduce_vectors<T>(function, reduce, size, a);
}

template <class T, class Map, class Reduce>
T map2_reduce_all(const Map& function, const Reduce& reduce, const T* a, const T* b, int64_t size) {
  return jitops::ext::reduce_vectors<T>(function, reduce, size, a, b);
}

}  // namespace at::vec
