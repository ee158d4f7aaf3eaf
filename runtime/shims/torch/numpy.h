// pybind11's array_t, which some extensions take beside tensors. It goes through NumPy's Python interface.
#pragma once

#include "shims/python/module.h"
#include "shims/torch/checks.h"

// NOLINTBEGIN(*-identifier-naming): the names are pybind11's
namespace pybind11 {

struct array {
  static constexpr int c_style = 1, f_style = 2, forcecast = 16;
};

namespace detail {

template <class Size>
struct Extents : std::vector<Size> {
  template <class Number>
  Extents(std::initializer_list<Number> numbers) : std::vector<Size>(numbers.begin(), numbers.end()) {}
  template <class List, class = decltype(std::declval<const List&>().begin())>
  Extents(const List& list) : std::vector<Size>(list.begin(), list.end()) {}
};

template <class Size>
struct Buffer {
  void* ptr = nullptr;
  Size itemsize = 0, size = 0, ndim = 0;
  std::vector<Size> shape, strides;  // in bytes
  bool readonly = false;
};

}  // namespace detail

using buffer_info = detail::Buffer<ssize_t>;

template <class T, int kFlags = array::forcecast>
class array_t : public object {
  static_assert(std::is_arithmetic_v<T>, "jitops lacks NumPy arrays of this type");
  using Shape = detail::Extents<ssize_t>;

 public:
  using value_type = T;

  array_t() : array_t(ssize_t{0}) {}
  array_t(const object& other) : object(converted(other)) { describe(); }
  explicit array_t(ssize_t count, const T* source = nullptr) : array_t(Shape{count}, source) {}
  explicit array_t(const Shape& shape, const T* source = nullptr)
      : array_t(detail::import("numpy").attr("empty")(std::vector<ssize_t>(shape), type_code(), order("C"))) {
    if (source != nullptr) std::memcpy(buffer_->ptr, source, nbytes());
  }

  [[nodiscard]] buffer_info request(bool writable = false) const {
    if (writable) require_writable();
    return *buffer_;
  }

  [[nodiscard]] ssize_t ndim() const { return buffer_->ndim; }
  [[nodiscard]] ssize_t size() const { return buffer_->size; }
  [[nodiscard]] ssize_t itemsize() const { return sizeof(T); }
  [[nodiscard]] ssize_t nbytes() const { return size() * itemsize(); }
  [[nodiscard]] bool writeable() const { return !buffer_->readonly; }
  [[nodiscard]] const ssize_t* shape() const { return buffer_->shape.data(); }
  [[nodiscard]] const ssize_t* strides() const { return buffer_->strides.data(); }
  [[nodiscard]] ssize_t shape(ssize_t axis) const { return shape()[checked(axis, ndim())]; }
  [[nodiscard]] ssize_t strides(ssize_t axis) const { return strides()[checked(axis, ndim())]; }

  template <class... Indices>
  [[nodiscard]] const T* data(Indices... indices) const {
    const char* address = static_cast<const char*>(buffer_->ptr);
    [[maybe_unused]] ssize_t axis = 0;
    ((address += checked(indices, shape(axis)) * strides(axis), ++axis), ...);
    return reinterpret_cast<const T*>(address);
  }
  template <class... Indices>
  T* mutable_data(Indices... indices) {
    require_writable();
    return const_cast<T*>(data(indices...));
  }
  template <class... Indices>
  [[nodiscard]] const T& at(Indices... indices) const {
    TORCH_CHECK_INDEX(ssize_t{sizeof...(Indices)} == ndim(), "the array needs ", ndim(), " indices");
    return *data(indices...);
  }
  template <class... Indices>
  T& mutable_at(Indices... indices) {
    require_writable();
    return const_cast<T&>(at(indices...));
  }

  // NumPy sees this call's own references, so a change of size needs `refcheck` to be false.
  void resize(const Shape& shape, bool refcheck = true) {
    attr("resize")(std::vector<ssize_t>(shape), arg("refcheck") = refcheck);
    describe();
  }

 private:
  static std::string type_code() {
    const char* kind = std::is_floating_point_v<T> ? "f" : std::is_signed_v<T> ? "i" : "u";
    return std::is_same_v<T, bool> ? "?" : kind + std::to_string(sizeof(T));
  }

  static const char* order(const char* otherwise) {
    return (kFlags & array::c_style) != 0 ? "C" : (kFlags & array::f_style) != 0 ? "F" : otherwise;
  }

  static object converted(const object& other) {
    const char* casting = (kFlags & array::forcecast) != 0 ? "unsafe" : "safe";
    const object given = detail::import("numpy").attr("asarray")(other);
    return given.attr("astype")(type_code(), order("K"), casting, arg("copy") = false);
  }

  static ssize_t checked(ssize_t index, ssize_t limit) {
    TORCH_CHECK_INDEX(index >= 0 && index < limit, "index ", index, " is out of bounds for size ", limit);
    return index;
  }

  void require_writable() const { TORCH_CHECK_VALUE(writeable(), "the array is read-only"); }

  void describe() {
    using Sizes = std::vector<ssize_t>;
    const object interface = attr("__array_interface__");
    const auto [address, is_read_only] = interface["data"].template cast<std::tuple<uint64_t, bool>>();
    *buffer_ = {reinterpret_cast<void*>(address),  // NOLINT(*-no-int-to-ptr)
                sizeof(T),
                attr("size").template cast<ssize_t>(),
                attr("ndim").template cast<ssize_t>(),
                attr("shape").template cast<Sizes>(),
                attr("strides").template cast<Sizes>(),
                is_read_only};
  }

  // Copies are the same array, and so see a change of shape.
  std::shared_ptr<buffer_info> buffer_ = std::make_shared<buffer_info>();
};

}  // namespace pybind11
// NOLINTEND(*-identifier-naming)
