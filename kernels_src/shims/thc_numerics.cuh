// THC/THCNumerics.cuh.
#pragma once

#include "shims/torch_utilities.cuh"

// NOLINTBEGIN(*-identifier-naming, *-macro-parentheses): the names are torch's
// clang-format off
template <class T>
struct THCNumerics : std::numeric_limits<T> {
  static constexpr T min() { return std::numeric_limits<T>::lowest(); }

#define JITOPS_THC_OPERATOR(Result, name, sign) static Result name(T a, T b) { return a sign b; }
  JITOPS_THC_OPERATOR(bool, lt, <) JITOPS_THC_OPERATOR(bool, le, <=) JITOPS_THC_OPERATOR(bool, eq, ==)
  JITOPS_THC_OPERATOR(bool, gt, >) JITOPS_THC_OPERATOR(bool, ge, >=) JITOPS_THC_OPERATOR(bool, ne, !=)
  JITOPS_THC_OPERATOR(T, add, +) JITOPS_THC_OPERATOR(T, sub, -) JITOPS_THC_OPERATOR(T, mul, *)
  JITOPS_THC_OPERATOR(T, div, /)

#define JITOPS_THC_OF_ONE(name) static T name(T a) { return ::name(+a); }
#define JITOPS_THC_OF_TWO(name) static T name(T a, T b) { return ::name(+a, +b); }
  JITOPS_MATHS_OF_ONE(JITOPS_THC_OF_ONE)
  JITOPS_MATHS_OF_TWO(JITOPS_THC_OF_TWO)
  JITOPS_THC_OF_ONE(abs) JITOPS_THC_OF_ONE(rsqrt) JITOPS_THC_OF_ONE(exp10) JITOPS_THC_OF_ONE(erfinv)
  static T neg(T a) { return -a; }
  static T cinv(T a) { return 1 / +a; }
  static T frac(T a) { return +a - ::trunc(+a); }
  static bool isnan(T a) { return ::isnan(a); }
  static bool isinf(T a) { return ::isinf(a); }
};
// clang-format on
// NOLINTEND(*-identifier-naming, *-macro-parentheses)
