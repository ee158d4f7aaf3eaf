// torch's fixed arrays, which kernels take by value or load as one vector.
#pragma once

// NOLINTBEGIN(*-identifier-naming): the names are torch's
namespace at::detail {

template <class T, int kSize>
struct Array {
  T data[kSize];

  Array() = default;
  Array(T value) {
    for (T& item : data) item = value;
  }
  static constexpr int size() { return kSize; }
  T operator[](int index) const { return data[index]; }
  T& operator[](int index) { return data[index]; }
};

}  // namespace at::detail

namespace at::native::memory {

template <class T, int kSize>
struct alignas(sizeof(T) * kSize) aligned_vector {
  T val[kSize];
};

}  // namespace at::native::memory
// NOLINTEND(*-identifier-naming)
