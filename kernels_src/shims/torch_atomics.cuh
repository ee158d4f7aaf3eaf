// ATen/cuda/Atomic.cuh, THC/THCAtomics.cuh and ATen/native/cuda/KernelUtils.cuh.
#pragma once

#include "shims/atomics.cuh"
#include "shims/halves.cuh"

// NOLINTBEGIN(*-identifier-naming): the names are torch's
// This avoids a user's atomicAdd for the types that CUDA lacks, which may well call it.
JITOPS_YIELDING(class T)
T gpuAtomicAdd(T* address, jitops::shared::Exactly<T> value, None...) {
#ifdef __CUDA_ARCH__
  if constexpr (!jitops::shared::LacksAtomicAdd<T>) {
    return atomicAdd(address, value);
  } else {
    return jitops::shared::add_atomically(address, value);
  }
#else
  return jitops::shared::change_atomically(address, [&](T old) { return old + value; });
#endif
}

JITOPS_YIELDING(class T)
void gpuAtomicAddNoReturn(T* address, jitops::shared::Exactly<T> value, None...) { gpuAtomicAdd(address, value); }

JITOPS_YIELDING(class T)
T gpuAtomicMul(T* address, jitops::shared::Exactly<T> value, None...) {
  return jitops::shared::change_atomically(address, [&](T old) { return old * value; });
}

// A NaN on either side stays.
#define JITOPS_ATOMIC_EXTREME(name, sign)                                                                    \
  JITOPS_YIELDING(class T)                                                                                   \
  T gpuAtomic##name(T* address, jitops::shared::Exactly<T> value, None...) {                                 \
    return jitops::shared::change_atomically(                                                                \
        address, [&](T old) { return +value sign + old || jitops::kernels::is_nan(+value) ? value : old; }); \
  }

JITOPS_ATOMIC_EXTREME(Max, >)
JITOPS_ATOMIC_EXTREME(Min, <)

namespace at::native {

// GPUs add a pair of halves faster than one, so this adds zero to the neighbour, if the tensor has one.
template <class T, class Index>
void fastSpecializedAtomicAdd(T* tensor, Index index, jitops::shared::Exactly<Index> elements,
                              jitops::shared::Exactly<T> value) {
  T* const address = tensor + index;
  if constexpr (jitops::shared::kIsFloat16<T>) {
    constexpr bool kIsHalf = jitops::shared::kIsSame<typename T::Format, jitops::shared::HalfFormat>;
    using Pair = jitops::kernels::Choose<kIsHalf, __half2, __nv_bfloat162>;
    const bool is_low = reinterpret_cast<size_t>(address) % sizeof(Pair) == 0;
    if (is_low ? index + 1 < elements : index > 0) {
      // Adding -0 changes no number, not even -0.
      const uint32_t bits = is_low ? 0x80000000U | value.x : (uint32_t{value.x} << 16) | 0x8000U;
      gpuAtomicAdd(reinterpret_cast<Pair*>(is_low ? address : address - 1), jitops::shared::reinterpret<Pair>(bits));
      return;
    }
  }
  gpuAtomicAdd(address, value);
}

template <class T, class Index>
void fastAtomicAdd(T* tensor, Index index, jitops::shared::Exactly<Index> elements, jitops::shared::Exactly<T> value,
                   bool is_fast) {
  if (is_fast) {
    fastSpecializedAtomicAdd(tensor, index, elements, value);
  } else {
    gpuAtomicAdd(tensor + index, value);
  }
}

}  // namespace at::native
// NOLINTEND(*-identifier-naming)
