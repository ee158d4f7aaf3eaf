// The parts of the standard library that kernels use.
#pragma once

#include "shims/cuda.cuh"

// NOLINTBEGIN(*-identifier-naming, *-std-namespace-*, *-type-traits, *-macro-parentheses, *-const-ref-from-*)
namespace std {

using ::abs, ::fma, ::isfinite, ::isinf, ::isnan, ::lround, ::memcpy, ::memset, ::printf, ::signbit;
using ::int16_t, ::int32_t, ::int64_t, ::int8_t, ::uint16_t, ::uint32_t, ::uint64_t, ::uint8_t;
using ::intptr_t, ::ptrdiff_t, ::size_t, ::uintptr_t;

#define JITOPS_INTO_STD(name) using ::name, ::name##f;
JITOPS_MATHS_OF_ONE(JITOPS_INTO_STD)
JITOPS_MATHS_OF_TWO(JITOPS_INTO_STD)

template <class T>
constexpr const T& min(const T& a, const T& b) {
  return b < a ? b : a;
}

template <class T>
constexpr const T& max(const T& a, const T& b) {
  return a < b ? b : a;
}

template <class T>
constexpr const T& clamp(const T& value, const T& lowest, const T& highest) {
  return std::min(std::max(value, lowest), highest);
}

template <class T>
constexpr void swap(T& a, T& b) noexcept {
  T kept = a;
  a = b;
  b = kept;
}

template <class T, T kValue>
struct integral_constant {
  using type = integral_constant;
  using value_type = T;
  static constexpr T value = kValue;
  constexpr operator T() const { return kValue; }
};
template <bool kValue>
using bool_constant = integral_constant<bool, kValue>;
using true_type = bool_constant<true>;
using false_type = bool_constant<false>;

template <class T>
struct type_identity {
  using type = T;
};

template <bool kCondition, class T = void>
struct enable_if {};
template <class T>
struct enable_if<true, T> : type_identity<T> {};
template <bool kCondition, class T = void>
using enable_if_t = typename enable_if<kCondition, T>::type;

template <bool kCondition, class IfTrue, class IfFalse>
using conditional_t = jitops::kernels::Choose<kCondition, IfTrue, IfFalse>;
template <bool kCondition, class IfTrue, class IfFalse>
struct conditional : type_identity<conditional_t<kCondition, IfTrue, IfFalse>> {};

template <class T>
struct remove_const : type_identity<T> {};
template <class T>
struct remove_const<const T> : type_identity<T> {};
template <class T>
using remove_const_t = typename remove_const<T>::type;

template <class T>
using remove_cv_t = typename jitops::kernels::Unqualified<T>::Type;
template <class T>
struct remove_cv : type_identity<remove_cv_t<T>> {};

template <class T>
struct remove_reference : type_identity<T> {};
template <class T>
struct remove_reference<T&> : type_identity<T> {};
template <class T>
struct remove_reference<T&&> : type_identity<T> {};
template <class T>
using remove_reference_t = typename remove_reference<T>::type;

template <class A, class B>
inline constexpr bool is_same_v = false;
template <class T>
inline constexpr bool is_same_v<T, T> = true;
template <class A, class B>
struct is_same : bool_constant<is_same_v<A, B>> {};

#define JITOPS_TRAIT(name, ...)                 \
  template <class T>                            \
  inline constexpr bool name##_v = __VA_ARGS__; \
  template <class T>                            \
  struct name : bool_constant<name##_v<T>> {};

JITOPS_TRAIT(is_integral, jitops::kernels::Integer<T> && !__is_enum(T))
JITOPS_TRAIT(is_floating_point, jitops::kernels::Floating<T>)
JITOPS_TRAIT(is_arithmetic, is_integral_v<T> || is_floating_point_v<T>)
JITOPS_TRAIT(is_signed, is_floating_point_v<T> ||
                            jitops::kernels::kCodeOf<T>.number == jitops::kernels::ParameterCode::signed_integer)
JITOPS_TRAIT(is_unsigned, is_integral_v<T> && !is_signed_v<T>)

template <class T>
struct numeric_limits {
  static_assert(is_integral_v<T>, "numeric_limits knows only the built-in numbers and the halves");
  static constexpr bool is_integer = true;
  static constexpr bool is_signed = is_signed_v<T>;
  static constexpr bool has_infinity = false;
  static constexpr int digits = (8 * sizeof(T)) - (is_signed ? 1 : 0);
  static constexpr T max() { return static_cast<T>(~0ULL >> (64 - digits)); }
  static constexpr T min() { return is_signed ? -max() - 1 : 0; }
  static constexpr T lowest() { return min(); }
  static constexpr T epsilon() { return 0; }
  static constexpr T infinity() { return 0; }
};

template <class T>
struct numeric_limits<const T> : numeric_limits<T> {};

#define JITOPS_FLOAT_LIMITS(specifier, special, T, largest, smallest, spacing) \
  template <>                                                                  \
  struct numeric_limits<T> {                                                   \
    static constexpr bool is_integer = false;                                  \
    static constexpr bool is_signed = true;                                    \
    static constexpr bool has_infinity = true;                                 \
    static constexpr bool has_quiet_NaN = true;                                \
    static specifier auto max() { return static_cast<T>(largest); }            \
    static specifier auto min() { return static_cast<T>(smallest); }           \
    static specifier auto lowest() { return static_cast<T>(-(largest)); }      \
    static specifier auto epsilon() { return static_cast<T>(spacing); }        \
    static special auto infinity() { return static_cast<T>(INFINITY); }        \
    static special auto quiet_NaN() { return static_cast<T>(NAN); }            \
  };

JITOPS_FLOAT_LIMITS(constexpr, JITOPS_CONSTEXPR_INFINITY, float, FLT_MAX, FLT_MIN, FLT_EPSILON)
JITOPS_FLOAT_LIMITS(constexpr, JITOPS_CONSTEXPR_INFINITY, double, DBL_MAX, DBL_MIN, DBL_EPSILON)

}  // namespace std
// NOLINTEND(*-identifier-naming, *-std-namespace-*, *-type-traits, *-macro-parentheses, *-const-ref-from-*)
