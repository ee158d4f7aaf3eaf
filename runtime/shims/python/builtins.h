// pybind11's wrappers of Python's own types and functions.
#pragma once

#include "shims/python/objects.h"

// NOLINTBEGIN(*-identifier-naming): the names are pybind11's
namespace pybind11 {

size_t len(const object& sized);
bool hasattr(const object& owner, const char* name);

template <class... Arguments>
void print(const Arguments&... arguments) {
  detail::builtin("print")(arguments...);
}

struct none : object {
  none();
};

namespace detail {

// Made from another object, it converts that as Python's type would.
template <const char* kName>
struct Builtin : object {
  static object python_type() { return builtin(kName); }

  Builtin() : object(python_type()()) {}
  Builtin(const object& other)
      : object(builtin("isinstance")(other, python_type()).template cast<bool>() ? other : python_type()(other)) {}
  Builtin(const accessor& other) : Builtin(other.get()) {}
};

template <const char* kName, class Native>
struct Simple : Builtin<kName> {
  using Builtin<kName>::Builtin;
  template <class T, class = std::enable_if_t<std::is_convertible_v<T, Native> && !std::is_base_of_v<object, T>>>
  Simple(const T& value) : Builtin<kName>(object::from(static_cast<Native>(value))) {}
  operator Native() const { return this->template cast<Native>(); }
};

// Iterators run over a copy, which each loop takes as it begins.
template <const char* kName, class Item>
struct Container : Builtin<kName> {
  using Builtin<kName>::Builtin;

  [[nodiscard]] size_t size() const { return len(*this); }
  [[nodiscard]] bool empty() const { return size() == 0; }

  struct iterator {
    std::shared_ptr<std::vector<Item>> items;
    size_t index = 0;

    const Item& operator*() const { return (*items)[index]; }
    iterator& operator++() {
      ++index;
      return *this;
    }
    bool operator!=(const iterator& /*end*/) const { return index < items->size(); }
  };

  [[nodiscard]] iterator begin() const {
    const object all = std::is_same_v<Item, object> ? object(*this) : this->attr("items")();
    return {std::make_shared<std::vector<Item>>(builtin("list")(all).template cast<std::vector<Item>>())};
  }
  [[nodiscard]] iterator end() const { return {}; }
};

inline constexpr char kBool[] = "bool", kInt[] = "int", kFloat[] = "float", kStr[] = "str";
inline constexpr char kList[] = "list", kTuple[] = "tuple", kDict[] = "dict";

}  // namespace detail

using bool_ = detail::Simple<detail::kBool, bool>;
using int_ = detail::Simple<detail::kInt, int64_t>;
using float_ = detail::Simple<detail::kFloat, double>;
using str = detail::Simple<detail::kStr, std::string>;
using tuple = detail::Container<detail::kTuple, object>;

struct dict : detail::Container<detail::kDict, std::pair<object, object>> {
  using Container::Container;

  template <class... Rest>
  explicit dict(const arg_v& first, const Rest&... rest) : Container(python_type()(first, rest...)) {}
};

struct list : detail::Container<detail::kList, object> {
  using Container::Container;

  template <class T>
  void append(const T& item) const {
    attr("append")(item);
  }
};

template <class... Items>
tuple make_tuple(const Items&... items) {
  return object::from(std::tuple<std::conditional_t<true, object, Items>...>(object::from(items)...));
}

template <class T>
bool isinstance(const object& value) {
  return detail::builtin("isinstance")(value, T::python_type()).template cast<bool>();
}

}  // namespace pybind11
// NOLINTEND(*-identifier-naming)
