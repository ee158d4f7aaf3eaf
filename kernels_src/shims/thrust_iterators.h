// Thrust's device pointers and iterators. Host code passes them to kernels.
#pragma once

#include "shims/iterator_basics.h"

// NOLINTBEGIN(*-identifier-naming, *-assign*, *-use-constraints): the names are Thrust's
namespace thrust {

template <class Iterator>
using iterator_traits = jitops::algorithms::Traits<Iterator>;
template <class Iterator>
struct iterator_value {
  using type = typename iterator_traits<Iterator>::value_type;
};
template <class Iterator>
using iterator_value_t = typename iterator_value<Iterator>::type;
template <class Iterator>
using iterator_reference_t = typename iterator_traits<Iterator>::reference;

#ifdef JITOPS_HOST
template <class T>
class device_reference;
#else
template <class T>
using device_reference = T&;
#endif

template <class T>
struct device_ptr : jitops::algorithms::Adaptor<device_ptr<T>, T*, std::remove_cv_t<T>, device_reference<T>,
                                                jitops::algorithms::kDeviceMemory> {
  device_ptr(decltype(nullptr) /*null*/ = nullptr) {}
  explicit device_ptr(T* address) : device_ptr::Adaptor(address) {}
  template <class U, std::enable_if_t<std::is_same_v<const U, T>, int> = 0>
  device_ptr(device_ptr<U> other) : device_ptr(other.get()) {}

  [[nodiscard]] T* get() const { return this->base(); }
  explicit operator bool() const { return get() != nullptr; }
  device_reference<T> operator[](int64_t index) const { return device_reference<T>(get()[index]); }
};

template <class T>
device_ptr<T> device_pointer_cast(T* address) {
  return device_ptr<T>(address);
}
template <class T>
device_ptr<T> device_pointer_cast(device_ptr<T> pointer) {
  return pointer;
}
template <class T>
T* raw_pointer_cast(device_ptr<T> pointer) {
  return pointer.get();
}
template <class T>
T* raw_pointer_cast(T* address) {
  return address;
}

template <class T>
struct counting_iterator : jitops::algorithms::Adaptor<counting_iterator<T>, T, T, T> {
  explicit counting_iterator(T first = {}) : counting_iterator::Adaptor(first) {}
  T operator[](int64_t index) const { return static_cast<T>(this->base() + index); }
};
template <class T>
counting_iterator<T> make_counting_iterator(T first) {
  return counting_iterator<T>(first);
}

template <class T>
class constant_iterator : public jitops::algorithms::Adaptor<constant_iterator<T>, int64_t, T, T> {
 public:
  explicit constant_iterator(T value = {}, int64_t place = 0) : constant_iterator::Adaptor(place), value_(value) {}
  T operator[](int64_t /*index*/) const { return value_; }

 private:
  T value_;
};
template <class T>
constant_iterator<T> make_constant_iterator(T value, int64_t place = 0) {
  return constant_iterator<T>(value, place);
}

struct discarded {
  template <class T>
  void operator=(const T& /*value*/) const {}
};

template <class = void>
struct discard_iterator : jitops::algorithms::Adaptor<discard_iterator<>, int64_t, void, discarded> {
  explicit discard_iterator(int64_t place = 0) : discard_iterator::Adaptor(place) {}
  discarded operator[](int64_t /*index*/) const { return {}; }
};
template <class Unused = void>
discard_iterator<Unused> make_discard_iterator(int64_t place = 0) {
  return discard_iterator<Unused>(place);
}

template <class Base>
struct reverse_iterator
    : jitops::algorithms::Adaptor<reverse_iterator<Base>, Base, iterator_value_t<Base>, iterator_reference_t<Base>> {
  explicit reverse_iterator(Base base = {}) : reverse_iterator::Adaptor(base) {}
  iterator_reference_t<Base> operator[](int64_t index) const { return this->base()[-1 - index]; }
  void advance(int64_t distance) { reverse_iterator::Adaptor::advance(-distance); }
  [[nodiscard]] int64_t distance_from(const reverse_iterator& other) const { return other.base() - this->base(); }
};
template <class Base>
reverse_iterator<Base> make_reverse_iterator(Base base) {
  return reverse_iterator<Base>(base);
}

template <class Function, class Base,
          class Value = std::decay_t<std::invoke_result_t<Function&, iterator_value_t<Base>&>>>
class transform_iterator
    : public jitops::algorithms::Adaptor<transform_iterator<Function, Base, Value>, Base, Value, Value> {
 public:
  explicit transform_iterator(Base base = {}, Function function = {})
      : transform_iterator::Adaptor(base), function_(function) {}
  Value operator[](int64_t index) const {
    iterator_value_t<Base> item = this->base()[index];
    return function_(item);
  }

 private:
  mutable Function function_;
};
template <class Function, class Base>
transform_iterator<Function, Base> make_transform_iterator(Base base, Function function) {
  return transform_iterator<Function, Base>(base, function);
}

template <class Items, class Places>
class permutation_iterator
    : public jitops::algorithms::Adaptor<permutation_iterator<Items, Places>, Places, iterator_value_t<Items>,
                                         iterator_reference_t<Items>,
                                         jitops::algorithms::kMemoryOf<Items> | jitops::algorithms::kMemoryOf<Places>> {
 public:
  explicit permutation_iterator(Items items = {}, Places places = {})
      : permutation_iterator::Adaptor(places), items_(items) {}
  iterator_reference_t<Items> operator[](int64_t index) const { return items_[this->base()[index]]; }

 private:
  Items items_;
};
template <class Items, class Places>
permutation_iterator<Items, Places> make_permutation_iterator(Items items, Places places) {
  return permutation_iterator<Items, Places>(items, places);
}

template <class Tuple>
class zip_iterator;

template <class... Bases>
class zip_iterator<std::tuple<Bases...>>
    : public jitops::algorithms::Iterator<zip_iterator<std::tuple<Bases...>>, std::tuple<iterator_value_t<Bases>...>,
                                          std::tuple<iterator_reference_t<Bases>...>,
                                          (jitops::algorithms::kMemoryOf<Bases> | ...)> {
  using Tuple = std::tuple<Bases...>;
  using References = std::tuple<iterator_reference_t<Bases>...>;

 public:
  zip_iterator(Tuple bases = {}) : bases_(bases) {}
  [[nodiscard]] Tuple get_iterator_tuple() const { return bases_; }
  References operator[](int64_t index) const {
    return std::apply([index](const Bases&... bases) { return References(bases[index]...); }, bases_);
  }
  void advance(int64_t distance) {
    std::apply([distance](Bases&... bases) { ((bases += distance), ...); }, bases_);
  }
  [[nodiscard]] int64_t distance_from(const zip_iterator& other) const {
    return std::get<0>(bases_) - std::get<0>(other.bases_);
  }

 private:
  Tuple bases_;
};
template <class... Bases>
zip_iterator<std::tuple<Bases...>> make_zip_iterator(std::tuple<Bases...> bases) {
  return bases;
}
template <class... Bases>
zip_iterator<std::tuple<Bases...>> make_zip_iterator(Bases... bases) {
  return std::tuple<Bases...>(bases...);
}

template <class Iterator>
int64_t distance(Iterator first, Iterator last) {
  return last - first;
}

}  // namespace thrust
// NOLINTEND(*-identifier-naming, *-assign*, *-use-constraints)
