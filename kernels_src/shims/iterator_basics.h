// What Thrust's iterators are written with.
#pragma once

#include "shims/basics.h"

// NOLINTBEGIN(*-identifier-naming, *-crtp-*): the names are the standard library's
namespace jitops::algorithms {

// Whose memory an iterator reads, as bits. One that computes its items reads nobody's.
inline constexpr int kHostMemory = 1;
inline constexpr int kDeviceMemory = 2;

template <class T, class = void>
inline constexpr int kIsIterator = 0;
template <class T>
inline constexpr int kIsIterator<T, std::void_t<typename T::iterator_category>> = 1;

template <class T, class = void>
inline constexpr int kMemoryOf = std::is_pointer_v<T> || kIsIterator<T> != 0 ? kHostMemory : 0;
template <class T>
inline constexpr int kMemoryOf<T, std::void_t<decltype(T::kMemory)>> = T::kMemory;

template <class Iterator>
struct Traits {
  using value_type = typename Iterator::value_type;
  using difference_type = int64_t;
  using reference = decltype(*std::declval<Iterator&>());
};
template <class T>
struct Traits<T*> {
  using value_type = std::remove_cv_t<T>;
  using difference_type = int64_t;
  using reference = T&;
};

// Self has operator[], advance(distance) and distance_from(other).
template <class Self, class Value, class Reference, int kItsMemory>
struct Iterator {
  using value_type = Value;
  using reference = Reference;
  using pointer = void;
  using difference_type = int64_t;
  using iterator_category = std::random_access_iterator_tag;
  static constexpr int kMemory = kItsMemory;

  Reference operator*() const { return static_cast<const Self&>(*this)[0]; }
  Self& operator+=(int64_t distance) {
    static_cast<Self&>(*this).advance(distance);
    return static_cast<Self&>(*this);
  }
  Self& operator-=(int64_t distance) { return *this += -distance; }
  Self& operator++() { return *this += 1; }
  Self& operator--() { return *this -= 1; }
  Self operator++(int) { return ++*this - 1; }
  Self operator--(int) { return --*this + 1; }

  friend Self operator+(Self it, int64_t distance) { return it += distance; }
  friend Self operator+(int64_t distance, Self it) { return it += distance; }
  friend Self operator-(Self it, int64_t distance) { return it -= distance; }
  friend int64_t operator-(const Self& a, const Self& b) { return a.distance_from(b); }
  friend bool operator==(const Self& a, const Self& b) { return a - b == 0; }
  friend bool operator!=(const Self& a, const Self& b) { return a - b != 0; }
  friend bool operator<(const Self& a, const Self& b) { return a - b < 0; }
  friend bool operator>(const Self& a, const Self& b) { return a - b > 0; }
  friend bool operator<=(const Self& a, const Self& b) { return a - b <= 0; }
  friend bool operator>=(const Self& a, const Self& b) { return a - b >= 0; }
};

// An iterator that moves as its base does: a pointer, another iterator or a number.
template <class Self, class Base, class Value, class Reference, int kMemory = kMemoryOf<Base>>
class Adaptor : public Iterator<Self, Value, Reference, kMemory> {
 public:
  explicit Adaptor(Base base = {}) : base_(base) {}
  [[nodiscard]] Base base() const { return base_; }
  void advance(int64_t distance) { base_ += distance; }
  [[nodiscard]] int64_t distance_from(const Adaptor& other) const {
    if constexpr (std::is_arithmetic_v<Base>) {
      return static_cast<int64_t>(base_) - static_cast<int64_t>(other.base_);
    } else {
      return base_ - other.base_;
    }
  }

 private:
  Base base_;
};

}  // namespace jitops::algorithms
// NOLINTEND(*-identifier-naming, *-crtp-*)
