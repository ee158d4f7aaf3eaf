// What host code has of c10::complex beyond what it shares with device code.
#pragma once

#include "shims/torch/base.h"
// It needs the standard headers.
#include "shims/complex_numbers.h"

namespace c10 {

template <class T>
struct is_complex : std::false_type {};  // NOLINT(*-identifier-naming): the name is torch's
template <class T>
struct is_complex<std::complex<T>> : std::true_type {};
template <class T>
struct is_complex<complex<T>> : std::true_type {};

template <class T>
struct scalar_value_type<std::complex<T>> : scalar_value_type<T> {};

template <class T>
std::ostream& operator<<(std::ostream& stream, const complex<T>& number) {
  return stream << std::complex<double>(number.real(), number.imag());
}

}  // namespace c10
