// Parts of the standard library that a kernel cannot use, yet that the classes and overloads around it mention.
#pragma once

#include "shims/std.cuh"

// NOLINTBEGIN(*-identifier-naming, *-std-namespace-*): the names are the standard library's
namespace std {

struct input_iterator_tag {};
struct output_iterator_tag {};
struct forward_iterator_tag : input_iterator_tag {};
struct bidirectional_iterator_tag : forward_iterator_tag {};
struct random_access_iterator_tag : bidirectional_iterator_tag {};

// It has the host's size, for the sake of structs that hold one.
template <class T>
class vector {
 public:
  using value_type = T;
  [[nodiscard]] T* data() const {
    jitops::kernels::fail_assertion("device code cannot use a std::vector", "<vector>", 0);
    return pointers_[0];
  }
  [[nodiscard]] T* begin() const { return data(); }
  [[nodiscard]] T* end() const { return data(); }
  [[nodiscard]] size_t size() const { return end() - begin(); }
  [[nodiscard]] bool empty() const { return size() == 0; }
  T& operator[](size_t index) const { return data()[index]; }

 private:
  T* pointers_[3];
};

}  // namespace std
// NOLINTEND(*-identifier-naming, *-std-namespace-*)
