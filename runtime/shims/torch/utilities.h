// c10's small helpers, and its names for what is now in the standard library.
#pragma once

#include "shims/torch/base.h"

// NOLINTBEGIN(*-identifier-naming, misc-unused-using-decls): the names are torch's
namespace c10 {

using std::bad_optional_access, std::make_optional, std::nullopt, std::nullopt_t, std::optional;
using std::call_once, std::once_flag;
using std::get_if, std::holds_alternative, std::in_place, std::monostate, std::variant, std::visit;
using std::string_view, std::to_string;

template <class Signature>
using function_ref = std::function<Signature>;

namespace guts {
using std::apply, std::array, std::conjunction, std::disjunction, std::make_unique, std::negation, std::to_string;
}

template <class To, class From>
constexpr To convert(From value) {
  return static_cast<To>(value);
}

template <class To, class From>
To bit_cast(const From& from) {
  static_assert(sizeof(To) == sizeof(From), "bit_cast needs types of one size");
  To to;
  std::memcpy(static_cast<void*>(&to), &from, sizeof to);
  return to;
}

template <class T>
T load(const T* source) {
  return *source;
}

template <class Integer>
class integer_range {
 public:
  struct iterator {
    using iterator_category = std::input_iterator_tag;
    using value_type = Integer;
    using difference_type = std::ptrdiff_t;
    using pointer = const Integer*;
    using reference = Integer;

    constexpr Integer operator*() const { return value; }
    constexpr iterator& operator++() { return ++value, *this; }
    constexpr iterator operator++(int) { return {value++}; }
    constexpr bool operator==(iterator other) const { return value == other.value; }
    constexpr bool operator!=(iterator other) const { return value != other.value; }

    Integer value;
  };

  constexpr integer_range(Integer begin, Integer end) : begin_(begin), end_(end < begin ? begin : end) {}
  [[nodiscard]] constexpr iterator begin() const { return {begin_}; }
  [[nodiscard]] constexpr iterator end() const { return {end_}; }

 private:
  Integer begin_, end_;
};

template <class Begin, class End>
constexpr integer_range<End> irange(Begin begin, End end) {
  return {static_cast<End>(begin), end};
}

template <class End>
constexpr integer_range<End> irange(End end) {
  return {End(), end};
}

template <class Iterator>
int64_t multiply_integers(Iterator first, Iterator last) {
  return std::accumulate(first, last, int64_t{1}, std::multiplies<>());
}

template <class Container>
int64_t multiply_integers(const Container& numbers) {
  return c10::multiply_integers(numbers.begin(), numbers.end());
}

template <class Container>
int64_t sum_integers(const Container& numbers) {
  return std::accumulate(numbers.begin(), numbers.end(), int64_t{0});
}

template <class Container>
int64_t prod_intlist(const Container& numbers) {
  return c10::multiply_integers(numbers);
}

// It always owns, since a copy of a tensor is cheap.
template <class T>
class MaybeOwned {
 public:
  MaybeOwned() = default;
  static MaybeOwned borrowed(const T& value) { return owned(T(value)); }
  static MaybeOwned owned(T&& value) { return MaybeOwned(std::move(value)); }
  template <class... Arguments>
  static MaybeOwned owned(std::in_place_t /*tag*/, Arguments&&... arguments) {
    return owned(T(std::forward<Arguments>(arguments)...));
  }

  const T& operator*() const { return value_; }
  const T* operator->() const { return &value_; }

 private:
  explicit MaybeOwned(T&& value) : value_(std::move(value)) {}

  T value_;
};

template <class Callable>
class scope_exit {
 public:
  explicit scope_exit(Callable callable) : callable_(std::move(callable)) {}
  scope_exit(const scope_exit&) = delete;
  ~scope_exit() {
    if (callable_) (*callable_)();
  }
  void release() { callable_.reset(); }

 private:
  std::optional<Callable> callable_;
};

template <class Callable>
scope_exit<Callable> make_scope_exit(Callable callable) {
  return scope_exit<Callable>(std::move(callable));
}

}  // namespace c10
// NOLINTEND(*-identifier-naming, misc-unused-using-decls)
