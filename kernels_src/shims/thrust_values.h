// Thrust's tuples and function objects, which are the standard library's wherever it has one.
#pragma once

#include "shims/basics.h"

// NOLINTBEGIN(*-identifier-naming, *-unused-using-decls, *-const-ref-from-*): the names are Thrust's
namespace thrust {

using std::bit_and, std::bit_or, std::bit_xor, std::logical_and, std::logical_not, std::logical_or;
using std::divides, std::minus, std::modulus, std::multiplies, std::negate, std::plus;
using std::equal_to, std::greater, std::greater_equal, std::less, std::less_equal, std::not_equal_to;
using std::get, std::make_pair, std::make_tuple, std::pair, std::tie, std::tuple, std::tuple_element, std::tuple_size;
using std::max, std::min, std::swap;

template <class Argument, class Result>
struct unary_function {
  using argument_type = Argument;
  using result_type = Result;
};

template <class First, class Second, class Result>
struct binary_function {
  using first_argument_type = First;
  using second_argument_type = Second;
  using result_type = Result;
};

#define JITOPS_FUNCTOR(name, formula, ...)              \
  template <class T = void>                             \
  struct name {                                         \
    T operator()(__VA_ARGS__) const { return formula; } \
  };                                                    \
  template <>                                           \
  struct name<void> {                                   \
    template <class T>                                  \
    T operator()(__VA_ARGS__) const {                   \
      return formula;                                   \
    }                                                   \
  };
JITOPS_FUNCTOR(maximum, a < b ? b : a, const T& a, const T& b)
JITOPS_FUNCTOR(minimum, b < a ? b : a, const T& a, const T& b)
JITOPS_FUNCTOR(identity, a, const T& a)
JITOPS_FUNCTOR(square, (a * a), const T& a)
#undef JITOPS_FUNCTOR

}  // namespace thrust
// NOLINTEND(*-identifier-naming, *-unused-using-decls, *-const-ref-from-*)
