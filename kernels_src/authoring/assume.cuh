// What a specialised kernel is told about its arguments.
#pragma once

#include "common/basics.cuh"

namespace jitops::kernels {

// A struct may overload &, and older NVRTC has no __builtin_addressof. Only a C cast may drop a __restrict__.
template <class Parameter>
const char* bytes_of(const Parameter& parameter) {
  return (const char*)&(const volatile char&)parameter;  // NOLINT(*-c-style-cast)
}

// The size is checked because the kernel's other overloads are told the same, although they are never launched.
template <class Bits, int kOffset, Bits kValue, class Parameter>
void assume_bits([[maybe_unused]] const Parameter& parameter) {
#ifdef __CUDA_ARCH__
  if constexpr (kOffset + sizeof(Bits) <= sizeof(Parameter)) {
    const Bits bits = *(const Bits*)(bytes_of(parameter) + kOffset);
    __builtin_assume(bits == kValue);
  }
#endif
}

// The compiler can then merge neighbouring loads, and drop tests for null. An alignment of 0 stands for null.
template <int kOffset, int kAlignment, class Parameter>
void assume_aligned([[maybe_unused]] const Parameter& parameter) {
#ifdef __CUDA_ARCH__
  if constexpr (kOffset + sizeof(void*) <= sizeof(Parameter)) {
    const void* const pointer = *(const void* const*)(bytes_of(parameter) + kOffset);
    __builtin_assume((pointer == nullptr) == (kAlignment == 0));
    if constexpr (kAlignment > 1) (void)__builtin_assume_aligned(pointer, kAlignment);
  }
#endif
}

}  // namespace jitops::kernels
