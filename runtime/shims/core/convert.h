// Between C++ types and the table's values. The torch shims add their own types.
#pragma once

#include <array>
#include <complex>
#include <cstring>
#include <deque>
#include <initializer_list>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <typeinfo>
#include <unordered_map>
#include <vector>

#include "shims/core/error.h"

// NOLINTBEGIN(*-use-string-view, *-inefficient-vector-operation): all types have one signature, and not all can reserve
namespace jitops::ext {

using Value = jitops_ext_value;

inline Value none() { return {JITOPS_EXT_NONE, 0, {}}; }
inline Value integer_value(int32_t kind, int64_t integer, int64_t count = 0) { return {kind, count, {integer}}; }

// For any kind whose member of the union is a pointer.
inline Value pointer_value(int32_t kind, const void* pointer, size_t count = 0) {
  Value value{kind, static_cast<int64_t>(count), {}};
  value.as.text = static_cast<const char*>(pointer);
  return value;
}

inline Value real_value(double real) {
  Value value{JITOPS_EXT_FLOAT, 0, {}};
  value.as.real = real;
  return value;
}

// Holds the items of lists, and new objects, for as long as the values that point to them.
class Items {
 public:
  Items() = default;
  ~Items();
  Items(const Items&) = delete;
  Items& operator=(const Items&) = delete;

  Value* make(size_t count);
  Value keep(Object object);

 private:
  Value* newest_ = nullptr;  // each list follows a value that points to the one before
  std::vector<Object>* kept_ = nullptr;
};

using TypeName = std::string (*)();

// Such as "tuple[Tensor,float]".
std::string compound_type(const char* name, std::initializer_list<TypeName> items);
std::string integer_type(bool is_signed, size_t bytes);
std::string demangled(const std::type_info& type);

// For classes and enumerations, which a module may bind. shims/python/instances.h has those.
template <class T, class = void>
struct ConvertBound {
  static_assert(sizeof(T*) == 0, "jitops cannot yet pass this type between C++ and Python");
};

// A specialisation has up to three functions:
//   static std::string type();                 its name, as jitops_ext_parameter lists them
//   static Held from(const Value&);            given a value of that type; Held is T, or owns what a T refers to
//   static Value to(const T&, Items&);         the value borrows from the argument
template <class T, class = void>
struct Convert : ConvertBound<T> {};

template <class T>
using ConvertOf = Convert<std::remove_cv_t<std::remove_reference_t<T>>>;

template <class T>
Value to_value(const T& value, Items& items) {
  return Convert<std::decay_t<const T>>::to(value, items);
}

template <>
struct Convert<bool> {
  static std::string type() { return "bool"; }
  static bool from(const Value& value) { return value.as.integer != 0; }
  static Value to(bool truth, Items& /*items*/) { return integer_value(JITOPS_EXT_BOOL, truth ? 1 : 0); }
};

template <class T>
struct Convert<T, std::enable_if_t<std::is_integral_v<T> && !std::is_same_v<T, bool> && !std::is_same_v<T, char>>> {
  static std::string type() { return integer_type(std::is_signed_v<T>, sizeof(T)); }
  static T from(const Value& value) { return static_cast<T>(value.as.integer); }
  static Value to(T number, Items& /*items*/) {
    return integer_value(JITOPS_EXT_INT, static_cast<int64_t>(number), std::is_signed_v<T> ? 0 : 1);
  }
};

template <class T>
struct Convert<T, std::enable_if_t<std::is_floating_point_v<T>>> {
  static std::string type() { return "float"; }
  static T from(const Value& value) { return static_cast<T>(value.as.real); }
  static Value to(T number, Items& /*items*/) { return real_value(static_cast<double>(number)); }
};

template <class T>
struct Convert<std::complex<T>> {
  static std::string type() { return "complex"; }
  static std::complex<T> from(const Value& value) {
    double imaginary = 0;
    std::memcpy(&imaginary, &value.count, sizeof imaginary);
    return {static_cast<T>(value.as.real), static_cast<T>(imaginary)};
  }
  static Value to(std::complex<T> number, Items& /*items*/) {
    Value value = real_value(number.real());
    const double imaginary = number.imag();
    value.kind = JITOPS_EXT_COMPLEX;
    std::memcpy(&value.count, &imaginary, sizeof imaginary);
    return value;
  }
};

template <class T>
struct Convert<T, std::enable_if_t<std::is_same_v<T, std::string> || std::is_same_v<T, std::string_view>>> {
  static std::string type() { return "str"; }
  static T from(const Value& value) { return T(value.as.text, value.count); }
  static Value to(const T& text, Items& /*items*/) { return pointer_value(JITOPS_EXT_TEXT, text.data(), text.size()); }
};

template <class T>
struct Convert<T*, std::enable_if_t<std::is_same_v<const T, const char>>> {
  static std::string type() { return "optional[str]"; }
  static T* from(const Value& value) { return value.kind == JITOPS_EXT_NONE ? nullptr : const_cast<T*>(value.as.text); }
  static Value to(const char* text, Items& /*items*/) {
    return text == nullptr ? none() : pointer_value(JITOPS_EXT_TEXT, text, std::strlen(text));
  }
};

template <>
struct Convert<char> {
  static std::string type() { return "str"; }
  static char from(const Value& value) {
    if (value.count != 1) throw c10::ValueError("Expected a character, got a string of another length");
    return value.as.text[0];
  }
  static Value to(const char& letter, Items& /*items*/) { return pointer_value(JITOPS_EXT_TEXT, &letter, 1); }
};

template <class T>
struct Convert<T, std::enable_if_t<std::is_same_v<T, std::nullptr_t> || std::is_same_v<T, std::nullopt_t>>> {
  static std::string type() { return "None"; }
  static Value to(T /*nothing*/, Items& /*items*/) { return none(); }
};

template <>
struct Convert<Object> {
  static std::string type() { return "object"; }
  static Object from(const Value& value);
  static Value to(const Object& object, Items& /*items*/) {
    return object.get() == nullptr ? none() : pointer_value(JITOPS_EXT_OBJECT, object.get());
  }
};

template <class T>
struct Convert<std::optional<T>> {
  using Held = std::decay_t<decltype(ConvertOf<T>::from(std::declval<Value>()))>;

  static std::string type() { return compound_type("optional", {ConvertOf<T>::type}); }
  static std::optional<Held> from(const Value& value) {
    if (value.kind == JITOPS_EXT_NONE) return std::nullopt;
    return ConvertOf<T>::from(value);
  }
  static Value to(const std::optional<T>& given, Items& items) { return given ? to_value(*given, items) : none(); }
};

// Any container that can be appended to.
template <class List>
struct ConvertList {
  using Item = typename List::value_type;

  static std::string type() { return compound_type("list", {ConvertOf<Item>::type}); }
  static List from(const Value& value) {
    List list;
    for (int64_t index = 0; index < value.count; ++index) list.push_back(ConvertOf<Item>::from(value.as.items[index]));
    return list;
  }
  static Value to(const List& list, Items& items) {
    Value* const first = items.make(list.size());
    Value* next = first;
    for (const Item& item : list) *next++ = to_value(item, items);
    return pointer_value(JITOPS_EXT_LIST, first, list.size());
  }
};

template <class T>
struct Convert<std::vector<T>> : ConvertList<std::vector<T>> {};
template <class T>
struct Convert<std::deque<T>> : ConvertList<std::deque<T>> {};
template <class T>
struct Convert<std::list<T>> : ConvertList<std::list<T>> {};

// Anything with a fixed number of items. Python gets a list or a tuple, as `kKind` says.
template <class Tuple, int32_t kKind, class Indices = std::make_index_sequence<std::tuple_size_v<Tuple>>>
struct ConvertTuple;

template <class Tuple, int32_t kKind, size_t... kIndices>
struct ConvertTuple<Tuple, kKind, std::index_sequence<kIndices...>> {
  template <size_t kIndex>
  using Item = ConvertOf<std::tuple_element_t<kIndex, Tuple>>;

  static std::string type() { return compound_type("tuple", {Item<kIndices>::type...}); }
  static Tuple from([[maybe_unused]] const Value& value) {
    return Tuple{Item<kIndices>::from(value.as.items[kIndices])...};
  }
  static Value to([[maybe_unused]] const Tuple& tuple, Items& items) {
    Value* const first = items.make(sizeof...(kIndices));
    ((first[kIndices] = to_value(std::get<kIndices>(tuple), items)), ...);
    return pointer_value(kKind, first, sizeof...(kIndices));
  }
};

template <class... T>
struct Convert<std::tuple<T...>> : ConvertTuple<std::tuple<T...>, JITOPS_EXT_TUPLE> {};
template <class A, class B>
struct Convert<std::pair<A, B>> : ConvertTuple<std::pair<A, B>, JITOPS_EXT_TUPLE> {};
template <class T, size_t kCount>
struct Convert<std::array<T, kCount>> : ConvertTuple<std::array<T, kCount>, JITOPS_EXT_LIST> {};

template <class Map>
struct ConvertMap {
  using Key = ConvertOf<typename Map::key_type>;
  using Mapped = ConvertOf<typename Map::mapped_type>;

  static std::string type() { return compound_type("dict", {Key::type, Mapped::type}); }
  static Map from(const Value& value) {
    Map map;
    for (int64_t index = 0; index < value.count; index += 2) {
      map.emplace(Key::from(value.as.items[index]), Mapped::from(value.as.items[index + 1]));
    }
    return map;
  }
  static Value to(const Map& map, Items& items) {
    Value* const first = items.make(2 * map.size());
    Value* next = first;
    for (const auto& [key, mapped] : map) {
      *next++ = to_value(key, items);
      *next++ = to_value(mapped, items);
    }
    return pointer_value(JITOPS_EXT_DICT, first, 2 * map.size());
  }
};

template <class K, class V>
struct Convert<std::map<K, V>> : ConvertMap<std::map<K, V>> {};
template <class K, class V>
struct Convert<std::unordered_map<K, V>> : ConvertMap<std::unordered_map<K, V>> {};

}  // namespace jitops::ext
// NOLINTEND(*-use-string-view, *-inefficient-vector-operation)
