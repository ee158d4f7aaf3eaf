// The parts of the standard library that most kernels which name it use: <cmath>, <cstdint>, min, max and swap.
#pragma once

#include "shims/cuda.cuh"

// NOLINTBEGIN(*-identifier-naming, *-std-namespace-*, *-macro-parentheses, *-const-ref-from-*)
namespace std {

using ::abs, ::free, ::isfinite, ::isinf, ::isnan, ::labs, ::llabs, ::malloc, ::memcpy, ::memset, ::printf;
using ::int16_t, ::int32_t, ::int64_t, ::int8_t, ::uint16_t, ::uint32_t, ::uint64_t, ::uint8_t;
using ::intmax_t, ::intptr_t, ::ptrdiff_t, ::size_t, ::uintmax_t, ::uintptr_t;
using nullptr_t = decltype(nullptr);

#define JITOPS_INTO_STD(name) using ::name, ::name##f;
JITOPS_MATHS_OF_ONE(JITOPS_INTO_STD)
JITOPS_MATHS_OF_TWO(JITOPS_INTO_STD)
using ::fmaf, ::frexpf, ::ilogbf, ::ldexpf, ::llrintf, ::llroundf, ::lrintf, ::lroundf, ::scalblnf, ::scalbnf;
using ::modf, ::modff, ::nan, ::nanf, ::remquo, ::remquof;

// clang-format off
#define JITOPS_EXTREME(name, first, second)                                                                 \
  template <class T> constexpr const T& name(const T& a, const T& b) { return first < second ? b : a; }     \
  template <class T, class Less>                                                                            \
  constexpr const T& name(const T& a, const T& b, Less less) { return less(first, second) ? b : a; }        \
  template <class T, class... Less>                                                                         \
  constexpr T name(initializer_list<T> values, Less... less) {                                              \
    T best = *values.begin();                                                                               \
    for (const T& value : values) best = std::name(best, value, less...);                                   \
    return best;                                                                                            \
  }
JITOPS_EXTREME(min, b, a)
JITOPS_EXTREME(max, a, b)
// clang-format on

// clang-format off
template <class T, size_t kSize> constexpr size_t size(const T (&/*items*/)[kSize]) { return kSize; }
template <class T, size_t kSize> constexpr T* data(T (&items)[kSize]) { return items; }
template <class T, size_t kSize> constexpr T* begin(T (&items)[kSize]) { return items; }
template <class T, size_t kSize> constexpr T* end(T (&items)[kSize]) { return items + kSize; }
template <class Items> constexpr auto size(Items&& items) -> decltype(items.size()) { return items.size(); }
template <class Items> constexpr auto data(Items&& items) -> decltype(items.data()) { return items.data(); }
template <class Items> constexpr auto begin(Items&& items) -> decltype(items.begin()) { return items.begin(); }
template <class Items> constexpr auto end(Items&& items) -> decltype(items.end()) { return items.end(); }
template <class Items> constexpr auto empty(Items&& items) -> decltype(items.empty()) { return items.empty(); }
// clang-format on

// The pack also lets the clamp of code from before C++17 go first.
template <class T, class... Less>
constexpr const T& clamp(const T& value, const T& lowest, const T& highest, Less... less) {
  return std::min(std::max(value, lowest, less...), highest, less...);
}

JITOPS_YIELDING(class T)
constexpr void swap(T& a, T& b, None...) noexcept {
  T kept = static_cast<T&&>(a);
  a = static_cast<T&&>(b);
  b = static_cast<T&&>(kept);
}

template <class T, size_t kSize>
constexpr void swap(T (&a)[kSize], T (&b)[kSize]) noexcept {
  for (size_t index = 0; index < kSize; ++index) swap(a[index], b[index]);
}

}  // namespace std
// NOLINTEND(*-identifier-naming, *-std-namespace-*, *-macro-parentheses, *-const-ref-from-*)
