// c10::complex for device code, where it is also shuffled and added atomically, a part at a time.
#pragma once

#include "shims/std.cuh"
#include "shims/type_traits.cuh"
// It needs the maths of real numbers.
#include "shims/complex_numbers.h"

// NOLINTBEGIN(*-identifier-naming, *-reserved-identifier, *-macro-parentheses): the names are torch's and CUDA's
// clang-format off
namespace c10 {

template <class T> struct is_complex : std::false_type {};
template <class T> struct is_complex<complex<T>> : std::true_type {};

// In this namespace, torch's WARP_SHFL and gpuAtomicAdd find them whichever file comes first.
#define JITOPS_COMPLEX_SHUFFLE(name, Lane)                                              \
  template <class T>                                                                    \
  complex<T> name(unsigned lanes, complex<T> z, Lane lane, int width = 32) {            \
    return {::name(lanes, z.real_, lane, width), ::name(lanes, z.imag_, lane, width)};  \
  }
JITOPS_COMPLEX_SHUFFLE(__shfl_sync, int)
JITOPS_COMPLEX_SHUFFLE(__shfl_up_sync, unsigned)
JITOPS_COMPLEX_SHUFFLE(__shfl_down_sync, unsigned)
JITOPS_COMPLEX_SHUFFLE(__shfl_xor_sync, int)

#ifdef __CUDA_ARCH__
JITOPS_YIELDING(class T)
complex<T> atomicAdd(complex<T>* address, jitops::shared::Exactly<complex<T>> z, None...) {
  return {::atomicAdd(&address->real_, z.real_), ::atomicAdd(&address->imag_, z.imag_)};
}
#endif

}  // namespace c10
// clang-format on
// NOLINTEND(*-identifier-naming, *-reserved-identifier, *-macro-parentheses)
