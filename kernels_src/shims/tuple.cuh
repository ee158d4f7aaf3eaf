// <utility>, <tuple> and <array>. They have the host's layout, so a kernel can take them. A tuple's is that of
// libstdc++, unless the module says that it was built with libc++.
#pragma once

#include "shims/std.cuh"
#include "shims/type_traits.cuh"

// NOLINTBEGIN(*-naming, *-std-namespace-*, *-macro-parentheses, *-assign*, *-forward*, *-traits, *-ref-*)
// clang-format off
namespace std {

template <class T, T... kValues>
struct integer_sequence {
  using value_type = T;
  static constexpr size_t size() { return sizeof...(kValues); }
};
template <size_t... kValues> using index_sequence = integer_sequence<size_t, kValues...>;

}  // namespace std

namespace jitops::shared {

template <class T, size_t kCount, T... kValues>
struct Counted : Counted<T, kCount - 1, static_cast<T>(kCount - 1), kValues...> {};
template <class T, T... kValues>
struct Counted<T, 0, kValues...> { using Type = std::integer_sequence<T, kValues...>; };

template <size_t kIndex, class T> struct Item { T value; };

#ifdef JITOPS_LIBCXX
template <class Indices, class... Types> struct Row;
template <size_t... kIndices, class... Types>
struct Row<std::index_sequence<kIndices...>, Types...> : Item<kIndices, Types>... {
  constexpr Row() : Item<kIndices, Types>{}... {}
  template <class... Given>
  constexpr explicit Row(int /*tag*/, Given&&... given)
      : Item<kIndices, Types>{static_cast<Types>(static_cast<Given&&>(given))}... {}
};
template <size_t, class... Types> using Items = Row<typename Counted<size_t, sizeof...(Types)>::Type, Types...>;
#else
// The last item comes first in memory.
template <size_t kIndex, class... Types> struct Items;
template <size_t kIndex, class First, class... Rest>
struct Items<kIndex, First, Rest...> : Items<kIndex + 1, Rest...>, Item<kIndex, First> {
  constexpr Items() : Item<kIndex, First>{} {}
  template <class A, class... Others>
  constexpr Items(int tag, A&& first, Others&&... rest)
      : Items<kIndex + 1, Rest...>(tag, static_cast<Others&&>(rest)...),
        Item<kIndex, First>{static_cast<First>(static_cast<A&&>(first))} {}
};
template <size_t kIndex>
struct Items<kIndex> {
  constexpr Items() = default;
  constexpr explicit Items(int /*tag*/) {}
};
#endif

template <size_t kIndex, class T> constexpr Item<kIndex, T>& item_at(Item<kIndex, T>& item) { return item; }
template <size_t kIndex, class T> constexpr const Item<kIndex, T>& item_at(const Item<kIndex, T>& item) { return item; }

struct Ignored {
  template <class T> constexpr const Ignored& operator=(const T& /*value*/) const { return *this; }
};

}  // namespace jitops::shared

namespace std {

template <class T, T kCount> using make_integer_sequence = typename jitops::shared::Counted<T, kCount>::Type;
template <size_t kCount> using make_index_sequence = make_integer_sequence<size_t, kCount>;
template <class... Types> using index_sequence_for = make_index_sequence<sizeof...(Types)>;

#ifndef JITOPS_HAS_TUPLE_TRAITS
// An older libcu++ declares these two for NVRTC, with packs.
template <class... T> struct tuple_size;
template <size_t kIndex, class... T> struct tuple_element;
// A structured binding asks about any const struct, and takes a plain one apart only if there is no answer.
template <class T> requires requires { tuple_size<T>::value; } struct tuple_size<const T> : tuple_size<T> {};
template <size_t kIndex, class T>
struct tuple_element<kIndex, const T> { using type = const typename tuple_element<kIndex, T>::type; };
#endif
template <class T> inline constexpr size_t tuple_size_v = tuple_size<T>::value;
template <size_t kIndex, class T> using tuple_element_t = typename tuple_element<kIndex, T>::type;

template <class A, class B>
struct pair {
  using first_type = A;
  using second_type = B;
  A first;
  B second;

  constexpr pair() : first(), second() {}
  constexpr pair(const A& a, const B& b) : first(a), second(b) {}
  template <class C, class D> constexpr pair(const pair<C, D>& other) : first(other.first), second(other.second) {}
};
template <class A, class B> constexpr pair<A, B> make_pair(A a, B b) { return {a, b}; }
template <class T>
constexpr pair<const T&, const T&> minmax(const T& a, const T& b) { return {b < a ? b : a, b < a ? a : b}; }
template <class A, class B> struct tuple_size<pair<A, B>> : integral_constant<size_t, 2> {};
template <size_t kIndex, class A, class B> struct tuple_element<kIndex, pair<A, B>> : conditional<kIndex == 0, A, B> {};

template <class Iterator>
struct reverse_iterator {
  Iterator after;  // the item after its own

  [[nodiscard]] constexpr Iterator base() const { return after; }
  constexpr auto& operator*() const { return after[-1]; }
  constexpr auto* operator->() const { return &after[-1]; }
  constexpr auto& operator[](ptrdiff_t steps) const { return after[-1 - steps]; }
  constexpr reverse_iterator& operator+=(ptrdiff_t steps) { after -= steps; return *this; }
  constexpr reverse_iterator& operator++() { return *this += 1; }
  constexpr reverse_iterator& operator--() { return *this += -1; }
  constexpr reverse_iterator operator++(int) { return {after--}; }
  constexpr reverse_iterator operator--(int) { return {after++}; }
  constexpr reverse_iterator operator+(ptrdiff_t steps) const { return {after - steps}; }
  constexpr reverse_iterator operator-(ptrdiff_t steps) const { return {after + steps}; }
  constexpr ptrdiff_t operator-(reverse_iterator other) const { return other.after - after; }
  constexpr bool operator==(const reverse_iterator& other) const { return after == other.after; }
  constexpr bool operator<(reverse_iterator other) const { return other.after < after; }
};

template <class T, size_t kSize>
struct array {
  using value_type = T;
  using size_type = size_t;
  using iterator = T*;
  using const_iterator = const T*;
  T items[kSize == 0 ? 1 : kSize];

#define JITOPS_ARRAY_ACCESS(qualifier)                                                   \
  constexpr qualifier T& operator[](size_t index) qualifier { return items[index]; }     \
  constexpr qualifier T& at(size_t index) qualifier {                                    \
    CUDA_KERNEL_ASSERT_MSG(index < kSize, "std::array::at is out of range");             \
    return items[index];                                                                 \
  }                                                                                      \
  constexpr qualifier T& front() qualifier { return items[0]; }                          \
  constexpr qualifier T& back() qualifier { return items[kSize - 1]; }                   \
  constexpr qualifier T* data() qualifier { return items; }                              \
  constexpr reverse_iterator<qualifier T*> rbegin() qualifier { return {end()}; }        \
  constexpr reverse_iterator<qualifier T*> rend() qualifier { return {begin()}; }        \
  constexpr qualifier T* begin() qualifier { return items; }                             \
  constexpr qualifier T* end() qualifier { return items + kSize; }
  JITOPS_ARRAY_ACCESS()
  JITOPS_ARRAY_ACCESS(const)
  [[nodiscard]] constexpr const T* cbegin() const { return begin(); }
  [[nodiscard]] constexpr const T* cend() const { return end(); }
  [[nodiscard]] constexpr auto crbegin() const { return rbegin(); }
  [[nodiscard]] constexpr auto crend() const { return rend(); }
  [[nodiscard]] constexpr size_t size() const { return kSize; }
  [[nodiscard]] constexpr bool empty() const { return kSize == 0; }
  constexpr void fill(const T& value) { for (T& item : *this) item = value; }
};
template <class T, class... Rest> array(T, Rest...) -> array<T, 1 + sizeof...(Rest)>;
template <class T, size_t kSize> struct tuple_size<array<T, kSize>> : integral_constant<size_t, kSize> {};
template <size_t kIndex, class T, size_t kSize> struct tuple_element<kIndex, array<T, kSize>> { using type = T; };

template <class... Types> struct tuple;
template <class... Types> struct tuple_size<tuple<Types...>> : integral_constant<size_t, sizeof...(Types)> {};
template <size_t kIndex, class... Types>
struct tuple_element<kIndex, tuple<Types...>> {
  using type = decltype(jitops::shared::item_at<kIndex>(declval<jitops::shared::Items<0, Types...>&>()).value);
};

// An item of a pair, an array or a tuple, with the reference that its owner has.
template <size_t kIndex, class Owner, class T = tuple_element_t<kIndex, remove_reference_t<Owner>>>
constexpr conditional_t<is_reference_v<Owner>, T&, T&&> get(Owner&& owner) {
  using Result = conditional_t<is_reference_v<Owner>, T&, T&&>;
  if constexpr (requires { owner.items; }) {
    return static_cast<Result>(owner.items[kIndex]);
  } else if constexpr (!requires { owner.second; }) {
    return static_cast<Result>(jitops::shared::item_at<kIndex>(owner).value);
  } else if constexpr (kIndex == 0) {
    return static_cast<Result>(owner.first);
  } else {
    return static_cast<Result>(owner.second);
  }
}

template <class... Types>
struct tuple : jitops::shared::Items<0, Types...> {
  constexpr tuple() = default;
  constexpr tuple(const tuple&) = default;
  constexpr tuple(const Types&... values) requires(sizeof...(Types) > 0)
      : jitops::shared::Items<0, Types...>(0, values...) {}
  template <class Other> requires(tuple_size<Other>::value == sizeof...(Types))
  constexpr tuple(const Other& other) : tuple(index_sequence_for<Types...>(), other) {}

  constexpr tuple& operator=(const tuple& other) { return assign(index_sequence_for<Types...>(), other); }
  template <class Other> requires(tuple_size<Other>::value == sizeof...(Types))
  constexpr tuple& operator=(const Other& other) { return assign(index_sequence_for<Types...>(), other); }

 private:
  template <size_t... kIndices, class Other>
  constexpr tuple(index_sequence<kIndices...> /*indices*/, const Other& other)
      : jitops::shared::Items<0, Types...>(0, std::get<kIndices>(other)...) {}

  template <size_t... kIndices, class Other>
  constexpr tuple& assign(index_sequence<kIndices...> /*indices*/, const Other& other) {
    ((std::get<kIndices>(*this) = std::get<kIndices>(other)), ...);
    return *this;
  }
};
template <class... Types> tuple(Types...) -> tuple<Types...>;

[[maybe_unused]] static __device__ constexpr jitops::shared::Ignored ignore;
template <class... Types> constexpr tuple<Types...> make_tuple(Types... values) { return {values...}; }
template <class... Types> constexpr tuple<Types&...> tie(Types&... values) { return {values...}; }

}  // namespace std

namespace jitops::shared {

template <class F, class Tuple, size_t... kIndices>
constexpr decltype(auto) call_with(F& function, Tuple& arguments, std::index_sequence<kIndices...> /*indices*/) {
  return function(std::get<kIndices>(arguments)...);
}

template <class A, class B>
concept SameLength = std::tuple_size<A>::value == std::tuple_size<B>::value;

template <size_t kIndex = 0, class A, class B>
constexpr bool all_equal(const A& a, const B& b) {
  if constexpr (kIndex == std::tuple_size_v<A>) return true;
  else return std::get<kIndex>(a) == std::get<kIndex>(b) && all_equal<kIndex + 1>(a, b);
}

template <size_t kIndex = 0, class A, class B>
constexpr bool precedes(const A& a, const B& b) {
  if constexpr (kIndex == std::tuple_size_v<A>) return false;
  else return std::get<kIndex>(a) < std::get<kIndex>(b) ||
              (!(std::get<kIndex>(b) < std::get<kIndex>(a)) && precedes<kIndex + 1>(a, b));
}

}  // namespace jitops::shared

namespace std {

template <class F, class Tuple>
constexpr decltype(auto) apply(F&& function, Tuple&& arguments) {
  return jitops::shared::call_with(function, arguments, make_index_sequence<tuple_size_v<remove_cvref_t<Tuple>>>());
}

#define JITOPS_TUPLE_COMPARISON(sign, ...)                                  \
  template <class A, class B> requires jitops::shared::SameLength<A, B>     \
  constexpr bool operator sign(const A& a, const B& b) { return __VA_ARGS__; }
JITOPS_TUPLE_COMPARISON(==, jitops::shared::all_equal(a, b))
JITOPS_TUPLE_COMPARISON(<, jitops::shared::precedes(a, b))
JITOPS_TUPLE_COMPARISON(>, jitops::shared::precedes(b, a))
JITOPS_TUPLE_COMPARISON(<=, !jitops::shared::precedes(b, a))
JITOPS_TUPLE_COMPARISON(>=, !jitops::shared::precedes(a, b))

}  // namespace std
// clang-format on
// NOLINTEND(*-naming, *-std-namespace-*, *-macro-parentheses, *-assign*, *-forward*, *-traits, *-ref-*)
