// What a specialised kernel is told about its arguments.
#pragma once

#include "common/basics.cuh"

namespace jitops::kernels {

// The size is checked because the kernel's other overloads are told the same, although they are never launched.
template <class Bits, int kOffset, Bits kValue, class Parameter>
void assume_bits([[maybe_unused]] const Parameter& parameter) {
#ifdef __CUDA_ARCH__
  if constexpr (kOffset + sizeof(Bits) <= sizeof(Parameter)) {
    const Bits bits = *(const Bits*)((const char*)__builtin_addressof(parameter) + kOffset);
    __builtin_assume(bits == kValue);
  }
#endif
}

}  // namespace jitops::kernels
