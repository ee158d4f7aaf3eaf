// c10::complex, its arithmetic and its functions.
#pragma once

#include "shims/basics.h"

// NOLINTBEGIN(*-identifier-naming, *-std-namespace-*, *-macro-parentheses, *-unused-using-decls): the names are torch's
// clang-format off
namespace c10 {

template <class T>
struct alignas(2 * sizeof(T)) complex {
  using value_type = T;
  T real_ = T(0), imag_ = T(0);

  constexpr complex() = default;
  constexpr complex(const T& real, const T& imaginary = T()) : real_(real), imag_(imaginary) {}
  template <class U, jitops::shared::EnableIf<(sizeof(U) < sizeof(T))> = 0>
  constexpr complex(const complex<U>& other) : real_(other.real_), imag_(other.imag_) {}
  template <class U, jitops::shared::EnableIf<(sizeof(U) > sizeof(T))> = 0>
  explicit constexpr complex(const complex<U>& other) : real_(other.real_), imag_(other.imag_) {}
  template <class U> constexpr complex& operator=(const complex<U>& other) { return *this = complex(other); }
#ifdef JITOPS_HOST
  template <class U> constexpr complex(const std::complex<U>& other) : real_(other.real()), imag_(other.imag()) {}
  template <class U> constexpr operator std::complex<U>() const { return std::complex<U>(real_, imag_); }
#endif

  [[nodiscard]] constexpr T real() const { return real_; }
  [[nodiscard]] constexpr T imag() const { return imag_; }
  constexpr void real(T value) { real_ = value; }
  constexpr void imag(T value) { imag_ = value; }
  explicit constexpr operator bool() const { return real_ != 0 || imag_ != 0; }

  // As friends, these take any number for a T, and are found for complex operands alone.
  friend constexpr complex operator+(complex a) { return a; }
  friend constexpr complex operator-(complex a) { return {-a.real_, -a.imag_}; }
  friend constexpr bool operator==(complex a, complex b) { return a.real_ == b.real_ && a.imag_ == b.imag_; }
  friend constexpr bool operator!=(complex a, complex b) { return !(a == b); }
  friend constexpr complex operator+(complex a, complex b) { return {a.real_ + b.real_, a.imag_ + b.imag_}; }
  friend constexpr complex operator-(complex a, complex b) { return {a.real_ - b.real_, a.imag_ - b.imag_}; }
  friend constexpr complex operator*(complex a, T b) { return {a.real_ * b, a.imag_ * b}; }
  friend constexpr complex operator*(T a, complex b) { return b * a; }
  friend constexpr complex operator/(complex a, T b) { return {a.real_ / b, a.imag_ / b}; }
  friend constexpr complex operator*(complex a, complex b) {
    return {a.real_ * b.real_ - a.imag_ * b.imag_, a.real_ * b.imag_ + a.imag_ * b.real_};
  }

  // Smith's method, which squares neither part and so does not overflow early.
  friend constexpr complex operator/(complex a, complex b) {
    if (!b) return a / T(0);
    if ((b.real_ < 0 ? -b.real_ : b.real_) < (b.imag_ < 0 ? -b.imag_ : b.imag_)) {
      a = complex(a.imag_, -a.real_);
      b = complex(b.imag_, -b.real_);
    }
    const T slope = b.imag_ / b.real_;
    return complex(a.real_ + a.imag_ * slope, a.imag_ - a.real_ * slope) * (T(1) / (b.real_ + b.imag_ * slope));
  }

#define JITOPS_COMPLEX_UPDATE(sign)                                                     \
  constexpr complex& operator sign##=(T other) { return *this = *this sign other; }     \
  template <class U>                                                                    \
  constexpr complex& operator sign##=(const complex<U>& other) { return *this = *this sign complex(other); }
  JITOPS_COMPLEX_UPDATE(+) JITOPS_COMPLEX_UPDATE(-) JITOPS_COMPLEX_UPDATE(*) JITOPS_COMPLEX_UPDATE(/)
#undef JITOPS_COMPLEX_UPDATE
};

template <class T> struct scalar_value_type { using type = T; };
template <class T> struct scalar_value_type<complex<T>> { using type = T; };

template <class T>
complex<T> polar(const T& radius, const T& angle = T()) { return {radius * ::cos(angle), radius * ::sin(angle)}; }

}  // namespace c10

// Apart from c10, where these would hide the functions of real numbers.
namespace c10_complex_math {

#define JITOPS_OF_COMPLEX(name) template <class T> c10::complex<T> name(const c10::complex<T>& z)
JITOPS_OF_COMPLEX(exp) {
  const T radius = ::exp(z.real_);
  return z.imag_ == 0 ? c10::complex<T>(radius, z.imag_) : c10::polar(radius, z.imag_);
}
JITOPS_OF_COMPLEX(log) { return {::log(::hypot(z.real_, z.imag_)), ::atan2(z.imag_, z.real_)}; }
JITOPS_OF_COMPLEX(log2) { return log(z) / ::log(T(2)); }
JITOPS_OF_COMPLEX(log10) { return log(z) / ::log(T(10)); }
JITOPS_OF_COMPLEX(sin) { return {::sin(z.real_) * ::cosh(z.imag_), ::cos(z.real_) * ::sinh(z.imag_)}; }
JITOPS_OF_COMPLEX(cos) { return {::cos(z.real_) * ::cosh(z.imag_), -::sin(z.real_) * ::sinh(z.imag_)}; }
JITOPS_OF_COMPLEX(sinh) { return {::sinh(z.real_) * ::cos(z.imag_), ::cosh(z.real_) * ::sin(z.imag_)}; }
JITOPS_OF_COMPLEX(cosh) { return {::cosh(z.real_) * ::cos(z.imag_), ::sinh(z.real_) * ::sin(z.imag_)}; }
JITOPS_OF_COMPLEX(tanh) {
  const T a = ::tanh(z.real_), b = ::tan(z.imag_);
  return c10::complex<T>(a, b) / c10::complex<T>(1, a * b);
}
JITOPS_OF_COMPLEX(tan) {
  const c10::complex<T> turned = tanh(c10::complex<T>(-z.imag_, z.real_));
  return {turned.imag_, -turned.real_};
}
JITOPS_OF_COMPLEX(sqrt) {
  if (!z) return {0, z.imag_};
  const T larger = ::sqrt(::hypot(z.real_, z.imag_) / 2 + ::fabs(z.real_) / 2);
  const T smaller = ::fabs(z.imag_) / (2 * larger);
  return {z.real_ < 0 ? smaller : larger, ::copysign(z.real_ < 0 ? larger : smaller, z.imag_)};
}
#undef JITOPS_OF_COMPLEX

template <class T>
c10::complex<T> pow(const c10::complex<T>& base, const c10::complex<T>& power) {
  if (!power) return T(1);
  return !base && power.real_ > 0 ? c10::complex<T>() : exp(power * log(base));
}
template <class T>
c10::complex<T> pow(const c10::complex<T>& base, jitops::shared::Exactly<T> power) {
  return pow(base, c10::complex<T>(power));
}
template <class T>
c10::complex<T> pow(jitops::shared::Exactly<T> base, const c10::complex<T>& power) {
  return pow(c10::complex<T>(base), power);
}

}  // namespace c10_complex_math

#define JITOPS_COMPLEX_MATHS                                                                                  \
  using c10_complex_math::cos, c10_complex_math::cosh, c10_complex_math::exp, c10_complex_math::log,          \
      c10_complex_math::log10, c10_complex_math::log2, c10_complex_math::pow, c10_complex_math::sin,          \
      c10_complex_math::sinh, c10_complex_math::sqrt, c10_complex_math::tan, c10_complex_math::tanh
JITOPS_COMPLEX_MATHS;

namespace std {
JITOPS_COMPLEX_MATHS;
template <class T> constexpr T real(const c10::complex<T>& z) { return z.real_; }
template <class T> constexpr T imag(const c10::complex<T>& z) { return z.imag_; }
template <class T> constexpr T norm(const c10::complex<T>& z) { return z.real_ * z.real_ + z.imag_ * z.imag_; }
template <class T> constexpr c10::complex<T> conj(const c10::complex<T>& z) { return {z.real_, -z.imag_}; }
template <class T> T abs(const c10::complex<T>& z) { return ::hypot(z.real_, z.imag_); }
template <class T> T arg(const c10::complex<T>& z) { return ::atan2(z.imag_, z.real_); }
}  // namespace std
#undef JITOPS_COMPLEX_MATHS
// clang-format on
// NOLINTEND(*-identifier-naming, *-std-namespace-*, *-macro-parentheses, *-unused-using-decls)
