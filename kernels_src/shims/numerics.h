// torch's rounded division, and the types in which it computes and accumulates.
#pragma once

#include "shims/float16.h"

// NOLINTBEGIN(*-identifier-naming): the names are torch's
// The empty pack makes each function lose to a user's own of the same name.
namespace at {

template <class A, class B, class... None, jitops::shared::EnableIf<sizeof...(None) == 0> = 0>
constexpr auto ceil_div(A a, B b, None...) -> decltype(a / b) {
  return (a + b - 1) / b;
}

template <class A, class B, class... None, jitops::shared::EnableIf<sizeof...(None) == 0> = 0>
constexpr auto round_up(A a, B b, None...) -> decltype(a / b) {
  return at::ceil_div(a, b) * b;
}

namespace cuda {
template <class A, class B, class... None, jitops::shared::EnableIf<sizeof...(None) == 0> = 0>
constexpr auto ATenCeilDiv(A a, B b, None...) {
  return at::ceil_div(a, b);
}
}  // namespace cuda

template <class T, bool kIsNarrow = jitops::shared::kIsFloat16<T>>
struct OpMathType {
  using type = T;
};
template <class T>
struct OpMathType<T, true> {
  using type = float;
};
template <class T>
using opmath_type = typename OpMathType<T>::type;

template <class T, bool kIsCuda, bool kIsCount = jitops::shared::kIsInteger<T> && !jitops::shared::kIsSame<T, bool>>
struct AccumulateType : OpMathType<T> {};
template <class T, bool kIsCuda>
struct AccumulateType<T, kIsCuda, true> : OpMathType<int64_t> {};
template <>
struct AccumulateType<float, false> : OpMathType<double> {};
template <class T, bool kIsCuda>
using acc_type = typename AccumulateType<T, kIsCuda>::type;

}  // namespace at

// The quotient, rounded towards minus infinity.
template <class T, class... None, jitops::shared::EnableIf<sizeof...(None) == 0> = 0>
constexpr T div_rtn(T a, T b, None...) {
  return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

template <class A, class B, class... None, jitops::shared::EnableIf<sizeof...(None) == 0> = 0>
constexpr auto THCCeilDiv(A a, B b, None...) {
  return at::ceil_div(a, b);
}

template <class A, class B, class... None, jitops::shared::EnableIf<sizeof...(None) == 0> = 0>
constexpr auto THCRoundUp(A a, B b, None...) {
  return at::round_up(a, b);
}
// NOLINTEND(*-identifier-naming)
