// c10's views of arrays, and its vectors.
#pragma once

#include "shims/torch/checks.h"

// NOLINTBEGIN(*-identifier-naming, *-use-nodiscard): the names are torch's
namespace c10 {

template <class T>
class ArrayRef {
 public:
  using value_type = T;
  using size_type = size_t;
  using iterator = const T*;
  using const_iterator = const T*;
  using reverse_iterator = std::reverse_iterator<const T*>;

  constexpr ArrayRef() = default;
  constexpr ArrayRef(const T& only) : data_(&only), size_(1) {}
  constexpr ArrayRef(const T* data, size_t size) : data_(data), size_(size) {}
  constexpr ArrayRef(const T* begin, const T* end) : data_(begin), size_(end - begin) {}
  constexpr ArrayRef(const std::initializer_list<T>& items) : ArrayRef(items.begin(), items.size()) {}
  template <class Allocator>
  ArrayRef(const std::vector<T, Allocator>& items) : data_(items.data()), size_(items.size()) {}
  template <size_t kSize>
  constexpr ArrayRef(const std::array<T, kSize>& items) : data_(items.data()), size_(kSize) {}
  template <size_t kSize>
  constexpr ArrayRef(const T (&items)[kSize]) : data_(items), size_(kSize) {}

  constexpr const T* data() const { return data_; }
  constexpr size_t size() const { return size_; }
  constexpr bool empty() const { return size_ == 0; }
  constexpr iterator begin() const { return data_; }
  constexpr iterator end() const { return data_ + size_; }
  constexpr iterator cbegin() const { return begin(); }
  constexpr iterator cend() const { return end(); }
  constexpr reverse_iterator rbegin() const { return reverse_iterator(end()); }
  constexpr reverse_iterator rend() const { return reverse_iterator(begin()); }

  constexpr const T& operator[](size_t index) const { return data_[index]; }
  const T& at(size_t index) const {
    TORCH_CHECK(index < size_, "ArrayRef: invalid index Index = ", index, "; Length = ", size_);
    return data_[index];
  }
  const T& front() const { return at(0); }
  const T& back() const { return at(empty() ? 0 : size_ - 1); }

  ArrayRef slice(size_t start, size_t count) const {
    TORCH_CHECK(start <= size_ && count <= size_ - start, "ArrayRef: invalid slice, N = ", start, "; M = ", count,
                "; size = ", size_);
    return ArrayRef(data_ + start, count);
  }
  ArrayRef slice(size_t start) const { return slice(start, start <= size_ ? size_ - start : 0); }

  std::vector<T> vec() const { return std::vector<T>(begin(), end()); }
  // Before 1.0 this was implicit. A template, so that it is never a second way to make an ArrayRef from one.
  template <class Vector, std::enable_if_t<std::is_same_v<Vector, std::vector<T>>, int> = 0>
  operator Vector() const {
    return vec();
  }

  bool equals(ArrayRef other) const { return size_ == other.size_ && std::equal(begin(), end(), other.begin()); }

 private:
  const T* data_ = nullptr;
  size_t size_ = 0;
};

#define JITOPS_COMPARE_ARRAYS(A, B)                \
  template <class T>                               \
  bool operator==(const A& left, const B& right) { \
    return ArrayRef<T>(left).equals(right);        \
  }                                                \
  template <class T>                               \
  bool operator!=(const A& left, const B& right) { \
    return !ArrayRef<T>(left).equals(right);       \
  }
JITOPS_COMPARE_ARRAYS(ArrayRef<T>, ArrayRef<T>)
JITOPS_COMPARE_ARRAYS(ArrayRef<T>, std::vector<T>)
JITOPS_COMPARE_ARRAYS(std::vector<T>, ArrayRef<T>)
#undef JITOPS_COMPARE_ARRAYS

template <class T>
std::ostream& operator<<(std::ostream& stream, ArrayRef<T> items) {
  stream << '[';
  for (size_t index = 0; index < items.size(); ++index) stream << (index == 0 ? "" : ", ") << items[index];
  return stream << ']';
}

template <class T>
ArrayRef<T> makeArrayRef(const T* data, size_t size) {
  return ArrayRef<T>(data, size);
}

template <class Container>
ArrayRef<typename Container::value_type> makeArrayRef(const Container& items) {
  return items;
}

template <class T>
class OptionalArrayRef {
 public:
  constexpr OptionalArrayRef() = default;
  constexpr OptionalArrayRef(std::nullopt_t /*nothing*/) {}
  constexpr OptionalArrayRef(const T& only) : items_(only), given_(true) {}
  constexpr OptionalArrayRef(const std::initializer_list<T>& items) : items_(items), given_(true) {}
  template <class Items,
            std::enable_if_t<
                !std::is_convertible_v<const Items&, T> && std::is_convertible_v<const Items&, ArrayRef<T>>, int> = 0>
  constexpr OptionalArrayRef(const Items& items) : items_(items), given_(true) {}
  template <class Items, std::enable_if_t<std::is_class_v<Items>, int> = 0>
  constexpr OptionalArrayRef(const std::optional<Items>& items) : given_(items.has_value()) {
    if (items) items_ = *items;
  }

  constexpr bool has_value() const { return given_; }
  constexpr explicit operator bool() const { return given_; }
  constexpr const ArrayRef<T>& operator*() const { return items_; }
  constexpr const ArrayRef<T>* operator->() const { return &items_; }
  constexpr const ArrayRef<T>& value() const { return given_ ? items_ : throw std::bad_optional_access(); }
  constexpr ArrayRef<T> value_or(ArrayRef<T> other) const { return given_ ? items_ : other; }

 private:
  ArrayRef<T> items_;
  bool given_ = false;
};

template <class T>
class SmallVectorImpl : public std::vector<T> {
 public:
  using std::vector<T>::vector;
  SmallVectorImpl() = default;
  explicit SmallVectorImpl(ArrayRef<T> items) : std::vector<T>(items.begin(), items.end()) {}

  template <class Iterator, class = typename std::iterator_traits<Iterator>::iterator_category>
  void append(Iterator first, Iterator last) {
    this->insert(this->end(), first, last);
  }
  void append(size_t count, const T& item) { this->insert(this->end(), count, item); }
  void append(ArrayRef<T> items) { append(items.begin(), items.end()); }
  T pop_back_val() {
    T last = std::move(this->back());
    this->pop_back();
    return last;
  }
};

template <class T, unsigned = 0>
class SmallVector : public SmallVectorImpl<T> {
 public:
  using SmallVectorImpl<T>::SmallVectorImpl;
  SmallVector() = default;
  SmallVector(const std::vector<T>& items) : SmallVectorImpl<T>(items.begin(), items.end()) {}
  template <class Items, std::enable_if_t<std::is_same_v<Items, ArrayRef<T>>, int> = 0>
  SmallVector& operator=(const Items& items) {
    return *this = SmallVector(items.begin(), items.end());
  }
};

// Copies share their items, as Python's lists do.
template <class T>
class List {
 public:
  using value_type = T;
  using size_type = size_t;
  using iterator = typename std::vector<T>::iterator;

  List() : items_(std::make_shared<std::vector<T>>()) {}
  List(std::initializer_list<T> items) : List(ArrayRef<T>(items)) {}
  explicit List(ArrayRef<T> items) : items_(std::make_shared<std::vector<T>>(items.begin(), items.end())) {}
  // Before 1.8, index() and index_put_() took plain lists of tensors.
  template <class Items, std::enable_if_t<std::is_same_v<std::optional<typename Items::value_type>, T>, int> = 0,
            class = typename Items::iterator>
  List(const Items& items) : items_(std::make_shared<std::vector<T>>(items.begin(), items.end())) {}

  size_t size() const { return items_->size(); }
  bool empty() const { return items_->empty(); }
  iterator begin() const { return items_->begin(); }
  iterator end() const { return items_->end(); }
  decltype(auto) operator[](size_t index) const { return items_->at(index); }
  T get(size_t index) const { return items_->at(index); }
  void set(size_t index, T item) const { items_->at(index) = std::move(item); }
  void push_back(T item) const { items_->push_back(std::move(item)); }
  template <class... Arguments>
  void emplace_back(Arguments&&... arguments) const {
    items_->emplace_back(std::forward<Arguments>(arguments)...);
  }
  iterator insert(iterator place, T item) const { return items_->insert(place, std::move(item)); }
  iterator erase(iterator place) const { return items_->erase(place); }
  void append(const List& other) const {
    for (T item : other.vec()) push_back(std::move(item));
  }
  void pop_back() const { items_->pop_back(); }
  void reserve(size_t count) const { items_->reserve(count); }
  void resize(size_t count, const T& item = T()) const { items_->resize(count, item); }
  void clear() const { items_->clear(); }
  std::vector<T> vec() const { return *items_; }
  List copy() const {
    List other;
    *other.items_ = *items_;
    return other;
  }

 private:
  std::shared_ptr<std::vector<T>> items_;
};

using IntArrayRef = ArrayRef<int64_t>;
using IntList = IntArrayRef;
using OptionalIntArrayRef = OptionalArrayRef<int64_t>;
using DimVector = SmallVector<int64_t, 5>;

// An extension only ever sees concrete sizes.
using SymInt = int64_t;
using SymIntArrayRef = IntArrayRef;
using OptionalSymIntArrayRef = OptionalIntArrayRef;
using SymDimVector = DimVector;
inline IntArrayRef fromIntArrayRefSlow(IntArrayRef sizes) { return sizes; }
inline IntArrayRef asIntArrayRefSlow(IntArrayRef sizes) { return sizes; }

}  // namespace c10
// NOLINTEND(*-identifier-naming, *-use-nodiscard)
