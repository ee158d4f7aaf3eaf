// What the files that host and device share have in place of the standard library. The shims' .h files compile on the
// host (JITOPS_HOST, after the real standard headers), under NVRTC (__CUDA_ARCH__) and in the emulator
// (JITOPS_EMULATOR). Built modules depend on their types' names and layouts, which therefore never change.
#pragma once

// NOLINTBEGIN(*-identifier-naming, *-std-namespace-modification): the names are C's
#ifndef JITOPS_HOST
using int8_t = signed char;
using int16_t = short;
using int32_t = int;
using int64_t = long;
using uint8_t = unsigned char;
using uint16_t = unsigned short;
using uint32_t = unsigned;
using uint64_t = unsigned long;
using size_t = unsigned long;

namespace std {
template <class T>
struct numeric_limits;
}
#endif
// NOLINTEND(*-identifier-naming, *-std-namespace-modification)

namespace jitops::shared {

template <bool kCondition, class T>
struct Enabled {};
template <class T>
struct Enabled<true, T> {
  using Type = T;
};
template <bool kCondition, class T = int>
using EnableIf = typename Enabled<kCondition, T>::Type;

// The type of a parameter that takes no part in deduction.
template <class T>
using Exactly = EnableIf<true, T>;

template <class A, class B>
inline constexpr bool kIsSame = false;
template <class T>
inline constexpr bool kIsSame<T, T> = true;

// Also true of bool, and of enums that convert to an integer.
template <class T, class = int>
inline constexpr bool kIsInteger = false;
template <class T>
inline constexpr bool kIsInteger<T, EnableIf<!__is_class(T), decltype(void(T() % 2), 0)>> = true;

template <class To, class From>
To reinterpret(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
#ifdef __CUDA_ARCH__
  memcpy(&to, &from, sizeof to);
#else
  __builtin_memcpy(static_cast<void*>(&to), &from, sizeof to);
#endif
  return to;
}

}  // namespace jitops::shared

namespace jitops::kernels {

#ifdef JITOPS_HOST
[[noreturn]] inline void fail_assertion(const char* condition, const char* file, int line) {
  __builtin_printf("%s:%d: an assertion failed: %s\n", file, line, condition);
  std::fflush(nullptr);
  __builtin_abort();
}
#elif defined(__CUDA_ARCH__)
inline void fail_assertion(const char* condition, const char* file, int line) {
  __assertfail(condition, file, line, "kernel", sizeof(char));
}
#else
inline void fail_assertion(const char* condition, const char* file, int line) {
  static char message[1024];
  __builtin_snprintf(message, sizeof message, "an assertion failed: %s (%s:%d)", condition, file, line);
  emulator::machine->trap(message);
}
#endif

}  // namespace jitops::kernels
