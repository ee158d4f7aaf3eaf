// The function objects of <functional>, and the algorithms that device code can call because they are constexpr.
#pragma once

#include "shims/std.cuh"

// NOLINTBEGIN(*-identifier-naming, *-std-namespace-*, *-macro-parentheses): the names are the standard library's
// clang-format off
namespace std {

#define JITOPS_BINARY_FUNCTOR(name, Result, sign)                                                                     \
  template <class T = void>                                                                                           \
  struct name { constexpr Result operator()(const T& a, const T& b) const { return a sign b; } };                     \
  template <> struct name<void> {                                                                                     \
    template <class A, class B> constexpr auto operator()(const A& a, const B& b) const { return a sign b; }          \
  };
#define JITOPS_UNARY_FUNCTOR(name, Result, sign)                                                                      \
  template <class T = void> struct name { constexpr Result operator()(const T& a) const { return sign a; } };         \
  template <> struct name<void> { template <class A> constexpr auto operator()(const A& a) const { return sign a; } };

JITOPS_BINARY_FUNCTOR(plus, T, +)
JITOPS_BINARY_FUNCTOR(minus, T, -)
JITOPS_BINARY_FUNCTOR(multiplies, T, *)
JITOPS_BINARY_FUNCTOR(divides, T, /)
JITOPS_BINARY_FUNCTOR(modulus, T, %)
JITOPS_BINARY_FUNCTOR(bit_and, T, &)
JITOPS_BINARY_FUNCTOR(bit_or, T, |)
JITOPS_BINARY_FUNCTOR(bit_xor, T, ^)
JITOPS_BINARY_FUNCTOR(equal_to, bool, ==)
JITOPS_BINARY_FUNCTOR(not_equal_to, bool, !=)
JITOPS_BINARY_FUNCTOR(less, bool, <)
JITOPS_BINARY_FUNCTOR(less_equal, bool, <=)
JITOPS_BINARY_FUNCTOR(greater, bool, >)
JITOPS_BINARY_FUNCTOR(greater_equal, bool, >=)
JITOPS_BINARY_FUNCTOR(logical_and, bool, &&)
JITOPS_BINARY_FUNCTOR(logical_or, bool, ||)
JITOPS_UNARY_FUNCTOR(negate, T, -)
JITOPS_UNARY_FUNCTOR(bit_not, T, ~)
JITOPS_UNARY_FUNCTOR(logical_not, bool, !)

template <class Iterator, class Less = less<>>
constexpr Iterator min_element(Iterator first, Iterator last, Less precedes = {}) {
  Iterator best = first;
  for (; first != last; ++first) {
    if (precedes(*first, *best)) best = first;
  }
  return best;
}

template <class Iterator, class Less = less<>>
constexpr Iterator max_element(Iterator first, Iterator last, Less precedes = {}) {
  return std::min_element(first, last, [&](const auto& a, const auto& b) { return precedes(b, a); });
}

}  // namespace std
// clang-format on
// NOLINTEND(*-identifier-naming, *-std-namespace-*, *-macro-parentheses)
