// c10::complex, for host code.
#pragma once

#include "shims/torch/base.h"

namespace c10 {

template <class T>
struct alignas(2 * sizeof(T)) complex : std::complex<T> {  // NOLINT(*-identifier-naming): the name is torch's
  constexpr complex(T real = T(), T imaginary = T()) : std::complex<T>(real, imaginary) {}
  template <class U>
  constexpr complex(const std::complex<U>& other) : std::complex<T>(other.real(), other.imag()) {}
};

template <class T>
struct is_complex : std::false_type {};  // NOLINT(*-identifier-naming)
template <class T>
struct is_complex<std::complex<T>> : std::true_type {};
template <class T>
struct is_complex<complex<T>> : std::true_type {};

template <class T>
struct scalar_value_type {  // NOLINT(*-identifier-naming)
  using type = T;
};
template <class T>
struct scalar_value_type<complex<T>> : scalar_value_type<T> {};

}  // namespace c10
