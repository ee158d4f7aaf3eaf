// <type_traits>
#pragma once

#include "shims/cuda.cuh"

// NOLINTBEGIN(*-identifier-naming, *-std-namespace-*, *-type-traits, *-macro-parentheses, *-avoid-c-arrays)
// clang-format off
namespace std {

using nullptr_t = decltype(nullptr);

template <class T, T kValue>
struct integral_constant {
  using type = integral_constant;
  using value_type = T;
  static constexpr T value = kValue;
  constexpr operator T() const { return kValue; }
  constexpr T operator()() const { return kValue; }
};
template <bool kValue> using bool_constant = integral_constant<bool, kValue>;
using true_type = bool_constant<true>;
using false_type = bool_constant<false>;

template <class...> using void_t = void;
template <class T> struct type_identity { using type = T; };
template <class T> using type_identity_t = typename type_identity<T>::type;
template <class T> T&& declval() noexcept;

template <bool kCondition, class T = void> struct enable_if {};
template <class T> struct enable_if<true, T> { using type = T; };
template <bool kCondition, class T = void> using enable_if_t = typename enable_if<kCondition, T>::type;

template <bool kCondition, class A, class B> using conditional_t = jitops::kernels::Choose<kCondition, A, B>;
template <bool kCondition, class A, class B> struct conditional { using type = conditional_t<kCondition, A, B>; };

// A transformation, which leaves a type alone unless a specialisation says otherwise.
#define JITOPS_TRANSFORMATION(name, ...)                          \
  template <class T> struct name { using type = __VA_ARGS__; };   \
  template <class T> using name##_t = typename name<T>::type;
#define JITOPS_REMOVES(name, pattern) template <class T> struct name<pattern> { using type = T; };

JITOPS_TRANSFORMATION(remove_const, T) JITOPS_REMOVES(remove_const, const T)
JITOPS_TRANSFORMATION(remove_volatile, T) JITOPS_REMOVES(remove_volatile, volatile T)
JITOPS_TRANSFORMATION(remove_cv, remove_const_t<remove_volatile_t<T>>)
JITOPS_TRANSFORMATION(remove_reference, T) JITOPS_REMOVES(remove_reference, T&) JITOPS_REMOVES(remove_reference, T&&)
JITOPS_TRANSFORMATION(remove_cvref, remove_cv_t<remove_reference_t<T>>)
JITOPS_TRANSFORMATION(remove_pointer, T) JITOPS_REMOVES(remove_pointer, T*) JITOPS_REMOVES(remove_pointer, T* const)
JITOPS_TRANSFORMATION(remove_extent, T) JITOPS_REMOVES(remove_extent, T[])
template <class T, size_t kSize> struct remove_extent<T[kSize]> { using type = T; };
JITOPS_TRANSFORMATION(add_const, const T)
JITOPS_TRANSFORMATION(add_volatile, volatile T)
JITOPS_TRANSFORMATION(add_cv, const volatile T)
JITOPS_TRANSFORMATION(add_pointer, remove_reference_t<T>*)
JITOPS_TRANSFORMATION(add_lvalue_reference, T&)
JITOPS_TRANSFORMATION(add_rvalue_reference, T&&)
JITOPS_TRANSFORMATION(underlying_type, __underlying_type(T))

template <class A, class B> inline constexpr bool is_same_v = jitops::shared::kIsSame<A, B>;
template <class A, class B> struct is_same : bool_constant<is_same_v<A, B>> {};

}  // namespace std

namespace jitops::shared {
template <class T, class... Choices>
inline constexpr bool kIsOneOf = (kIsSame<std::remove_cv_t<T>, Choices> || ...);
}  // namespace jitops::shared

namespace std {

// The class holds the value, since that is what users specialise.
#define JITOPS_TRAIT(name, ...)                                       \
  template <class T> struct name : bool_constant<(__VA_ARGS__)> {};   \
  template <class T> inline constexpr bool name##_v = name<T>::value;
#define JITOPS_RELATION(name, ...)                                             \
  template <class A, class B> struct name : bool_constant<(__VA_ARGS__)> {};   \
  template <class A, class B> inline constexpr bool name##_v = name<A, B>::value;

JITOPS_TRAIT(is_void, jitops::shared::kIsOneOf<T, void>)
JITOPS_TRAIT(is_null_pointer, jitops::shared::kIsOneOf<T, nullptr_t>)
JITOPS_TRAIT(is_integral,
             jitops::shared::kIsOneOf<T, bool, char, signed char, unsigned char, wchar_t, char16_t, char32_t, short,
                                      ushort, int, unsigned, long, unsigned long, long long, unsigned long long>)
JITOPS_TRAIT(is_floating_point, jitops::shared::kIsOneOf<T, float, double, long double>)
JITOPS_TRAIT(is_arithmetic, is_integral_v<T> || is_floating_point_v<T>)
JITOPS_TRAIT(is_fundamental, is_arithmetic_v<T> || is_void_v<T> || is_null_pointer_v<T>)
JITOPS_TRAIT(is_signed, is_arithmetic_v<T> && conditional_t<is_arithmetic_v<T>, T, int>(-1) < 0)
JITOPS_TRAIT(is_unsigned, is_arithmetic_v<T> && !is_signed_v<T>)
JITOPS_TRAIT(is_const, !is_same_v<T, remove_const_t<T>>)
JITOPS_TRAIT(is_volatile, !is_same_v<T, remove_volatile_t<T>>)
JITOPS_TRAIT(is_pointer, !is_same_v<remove_cv_t<T>, remove_pointer_t<remove_cv_t<T>>>)
JITOPS_TRAIT(is_array, !is_same_v<T, remove_extent_t<T>>)
JITOPS_TRAIT(is_reference, !is_same_v<T, remove_reference_t<T>>)
JITOPS_TRAIT(is_lvalue_reference, requires { requires is_same_v<T, T&>; })
JITOPS_TRAIT(is_rvalue_reference, is_reference_v<T> && !is_lvalue_reference_v<T>)
JITOPS_TRAIT(is_function, !is_const_v<const T> && !is_reference_v<T>)
JITOPS_TRAIT(is_object, !is_function_v<T> && !is_reference_v<T> && !is_void_v<T>)
JITOPS_TRAIT(is_enum, __is_enum(T))
JITOPS_TRAIT(is_class, __is_class(T))
JITOPS_TRAIT(is_union, __is_union(T))
JITOPS_TRAIT(is_empty, __is_empty(T))
JITOPS_TRAIT(is_pod, __is_pod(T))
JITOPS_TRAIT(is_trivial, __is_trivial(T))
JITOPS_TRAIT(is_trivially_copyable, __is_trivially_copyable(T))
JITOPS_TRAIT(is_standard_layout, __is_standard_layout(T))
JITOPS_TRAIT(is_scalar, is_arithmetic_v<T> || is_enum_v<T> || is_pointer_v<T> || is_null_pointer_v<T>)
JITOPS_TRAIT(is_default_constructible, __is_constructible(T))
JITOPS_TRAIT(is_copy_constructible, __is_constructible(T, const T&))
JITOPS_TRAIT(is_move_constructible, __is_constructible(T, T&&))
JITOPS_TRAIT(negation, !T::value)
JITOPS_RELATION(is_base_of, __is_base_of(A, B))
JITOPS_RELATION(is_assignable, __is_assignable(A, B))
JITOPS_RELATION(is_convertible, (is_void_v<A> && is_void_v<B>) || requires(void (*take)(B)) { take(declval<A>()); })

template <class T, class... From> struct is_constructible : bool_constant<__is_constructible(T, From...)> {};
template <class T, class... From> inline constexpr bool is_constructible_v = __is_constructible(T, From...);

template <class... Traits> struct conjunction : true_type {};
template <class First, class... Rest>
struct conjunction<First, Rest...> : conditional_t<bool(First::value), conjunction<Rest...>, false_type> {};
template <class... Traits> inline constexpr bool conjunction_v = conjunction<Traits...>::value;
template <class... Traits> struct disjunction : bool_constant<!conjunction_v<negation<Traits>...>> {};
template <class... Traits> inline constexpr bool disjunction_v = disjunction<Traits...>::value;

template <class T> struct alignment_of : integral_constant<size_t, alignof(T)> {};
template <class T> inline constexpr size_t alignment_of_v = alignof(T);
template <size_t kBytes, size_t kAlignment = 16>
struct aligned_storage { struct type { alignas(kAlignment) unsigned char bytes[kBytes]; }; };
template <size_t kBytes, size_t kAlignment = 16>
using aligned_storage_t = typename aligned_storage<kBytes, kAlignment>::type;

JITOPS_TRANSFORMATION(decay, conditional_t<is_array_v<remove_reference_t<T>> || is_function_v<remove_reference_t<T>>,
                                           remove_extent_t<remove_reference_t<T>>*, remove_cvref_t<T>>)

template <class T> struct make_signed;
template <class T> struct make_unsigned;
template <class T> using make_signed_t = typename make_signed<T>::type;
template <class T> using make_unsigned_t = typename make_unsigned<T>::type;
template <class T> struct make_signed<const T> { using type = const make_signed_t<T>; };
template <class T> struct make_unsigned<const T> { using type = const make_unsigned_t<T>; };
#define JITOPS_SIGNS(T, base)                                            \
  template <> struct make_signed<T> { using type = signed base; };       \
  template <> struct make_unsigned<T> { using type = unsigned base; };
#define JITOPS_BOTH_SIGNS(base) JITOPS_SIGNS(signed base, base) JITOPS_SIGNS(unsigned base, base)
JITOPS_SIGNS(char, char) JITOPS_BOTH_SIGNS(char) JITOPS_BOTH_SIGNS(short) JITOPS_BOTH_SIGNS(int)
JITOPS_BOTH_SIGNS(long) JITOPS_BOTH_SIGNS(long long)

template <class... Types> struct common_type {};
template <class... Types> using common_type_t = typename common_type<Types...>::type;
template <class T> struct common_type<T> : decay<T> {};
template <class A, class B, class... Rest>
struct common_type<A, B, Rest...> : common_type<decltype(true ? declval<A>() : declval<B>()), Rest...> {};

template <class F, class... Arguments> using invoke_result_t = decltype(declval<F>()(declval<Arguments>()...));
template <class F, class... Arguments> struct invoke_result { using type = invoke_result_t<F, Arguments...>; };
template <class Call> struct result_of;
template <class F, class... Arguments> struct result_of<F(Arguments...)> : invoke_result<F, Arguments...> {};
template <class Call> using result_of_t = typename result_of<Call>::type;

}  // namespace std
// clang-format on
// NOLINTEND(*-identifier-naming, *-std-namespace-*, *-type-traits, *-macro-parentheses, *-avoid-c-arrays)
