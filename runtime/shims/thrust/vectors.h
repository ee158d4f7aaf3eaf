// thrust::device_vector, in torch's memory, and thrust::host_vector.
#pragma once

#include "shims/thrust/elementwise.h"

// NOLINTBEGIN(*-identifier-naming, *-macro-parentheses): the names are Thrust's
namespace thrust {

template <class T>
class device_vector;

template <class T>
class host_vector : public std::vector<T> {
 public:
  using std::vector<T>::vector;
  host_vector() = default;
  host_vector(std::vector<T> items) : std::vector<T>(std::move(items)) {}
  template <class U>
  host_vector(const device_vector<U>& other) : host_vector(other.begin(), other.end()) {}
  template <class In, std::enable_if_t<jitops::algorithms::kMemoryOf<In> == jitops::algorithms::kDeviceMemory, int> = 0>
  host_vector(In first, In last) : std::vector<T>(last - first) {
    thrust::copy(first, last, this->begin());
  }
};

// Like Thrust's, it waits for the GPU whenever it fills or frees memory, so any stream may use it.
template <class T>
class device_vector {
  template <class In>
  using IfIterator = std::enable_if_t<!std::is_arithmetic_v<In>, int>;

 public:
  using value_type = T;
  using size_type = size_t;
  using difference_type = int64_t;
  using pointer = device_ptr<T>;
  using const_pointer = device_ptr<const T>;
  using iterator = pointer;
  using const_iterator = const_pointer;
  using reference = device_reference<T>;
  using const_reference = device_reference<const T>;

  device_vector() = default;
  explicit device_vector(size_t count) { resize(count); }
  device_vector(size_t count, const T& value) { resize(count, value); }
  template <class In, IfIterator<In> = 0>
  device_vector(In first, In last) {
    assign(first, last);
  }
  device_vector(std::initializer_list<T> items) : device_vector(items.begin(), items.end()) {}
  template <class U>
  device_vector(const std::vector<U>& items) : device_vector(items.begin(), items.end()) {}
  template <class U>
  device_vector(const device_vector<U>& other) : device_vector(other.begin(), other.end()) {}
  device_vector(const device_vector& other) : device_vector(other.begin(), other.end()) {}
  device_vector(device_vector&& other) noexcept { swap(other); }
  ~device_vector() {
    try {
      if (capacity_ > 0) cudaDeviceSynchronize();
    } catch (...) {  // NOLINT(*-empty-catch): only a broken context refuses, and the next call will say so
    }
  }

  device_vector& operator=(device_vector other) noexcept {
    swap(other);
    return *this;
  }

  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] size_t capacity() const { return capacity_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }

#define JITOPS_ACCESS(qualifier)                                                             \
  device_ptr<qualifier T> data() qualifier { return device_ptr<qualifier T>(items_); }       \
  device_ptr<qualifier T> begin() qualifier { return data(); }                               \
  device_ptr<qualifier T> end() qualifier { return data() + size_; }                         \
  auto rbegin() qualifier { return thrust::make_reverse_iterator(end()); }                   \
  auto rend() qualifier { return thrust::make_reverse_iterator(begin()); }                   \
  device_reference<qualifier T> operator[](size_t index) qualifier { return data()[index]; } \
  device_reference<qualifier T> front() qualifier { return data()[0]; }                      \
  device_reference<qualifier T> back() qualifier { return data()[size_ - 1]; }
  JITOPS_ACCESS()
  JITOPS_ACCESS(const)
#undef JITOPS_ACCESS
  [[nodiscard]] const_iterator cbegin() const { return begin(); }
  [[nodiscard]] const_iterator cend() const { return end(); }

  void reserve(size_t count) {
    if (count <= capacity_) return;
    TORCH_CHECK(count <= INT64_MAX / sizeof(T), "Thrust: a device_vector cannot have ", count, " items");
    device_vector larger;
    larger.block_ = jitops::ext::allocate_block(count * sizeof(T));
    larger.items_ = static_cast<T*>(larger.block_.data_ptr());
    larger.capacity_ = count;
    larger.size_ = size_;
    cudaMemcpyAsync(larger.items_, items_, size_ * sizeof(T), cudaMemcpyDeviceToDevice);
    swap(larger);
  }

  void resize(size_t count) {
    if constexpr (std::is_trivially_default_constructible_v<T>) {
      const size_t old = grow_to(count);
      if (count <= old) return;
      cudaMemsetAsync(items_ + old, 0, (count - old) * sizeof(T));
      cudaStreamSynchronize(nullptr);
    } else {
      resize(count, T());
    }
  }

  void resize(size_t count, const T& value) {
    const size_t old = grow_to(count);
    if (count > old) thrust::fill_n(device, items_ + old, count - old, value);
  }

  void assign(size_t count, const T& value) {
    clear();
    resize(count, value);
  }

  template <class In, IfIterator<In> = 0>
  void assign(In first, In last) {
    clear();
    grow_to(std::distance(first, last));
    thrust::copy(first, last, begin());
  }

  void push_back(const T& value) {
    grow_to(size_ + 1);
    back() = value;
  }
  void pop_back() { --size_; }
  void clear() { size_ = 0; }
  void shrink_to_fit() { *this = device_vector(*this); }

  iterator erase(iterator first, iterator last) {
    if (last != end()) {
      const device_vector rest(last, end());
      thrust::copy(rest.begin(), rest.end(), first);
    }
    size_ -= last - first;
    return first;
  }
  iterator erase(iterator item) { return erase(item, item + 1); }

  void swap(device_vector& other) noexcept {
    std::swap(block_, other.block_);
    std::swap(items_, other.items_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

 private:
  // Returns the size that it had.
  size_t grow_to(size_t count) {
    if (count > capacity_) reserve(std::max(count, 2 * size_));
    return std::exchange(size_, count);
  }

  at::Tensor block_;
  T* items_ = nullptr;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

}  // namespace thrust
// NOLINTEND(*-identifier-naming, *-macro-parentheses)
