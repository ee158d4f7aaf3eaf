// atomicAdd for the types that cuda_fp16.h, cuda_bf16.h and torch add. The emulator's own takes any type.
#pragma once

#include "shims/float16_memory.cuh"

namespace jitops::shared {

// Replaces the value with change(value), and returns the old one.
template <class T, class Change>
#ifdef JITOPS_EMULATOR
JITOPS_UNWATCHED
#endif
    T change_atomically(T* address, Change change) {
#ifdef __CUDA_ARCH__
  using Word = kernels::Choose<sizeof(T) == 8, unsigned long long, unsigned>;
  using Bits = kernels::Choose<sizeof(T) >= 4, Word, kernels::Choose<sizeof(T) == 2, uint16_t, uint8_t>>;
  const unsigned within = sizeof(T) >= 4 ? 0 : reinterpret_cast<size_t>(address) % sizeof(Word);
  Word* const word = reinterpret_cast<Word*>(reinterpret_cast<char*>(address) - within);
  for (Word seen = *word;;) {
    const auto old = static_cast<Bits>(seen >> (8 * within));
    const Word difference = old ^ reinterpret<Bits>(static_cast<T>(change(reinterpret<T>(old))));
    const Word found = atomicCAS(word, seen, seen ^ (difference << (8 * within)));
    if (found == seen) return reinterpret<T>(old);
    seen = found;
  }
#else
  const T old = *address;
  *address = static_cast<T>(change(old));
  return old;
#endif
}

#ifdef __CUDA_ARCH__
template <class T>
concept LacksAtomicAdd = Float16s<T> || (kIsInteger<T> && sizeof(T) != 4 && !kIsSame<T, unsigned long long>);

template <class T>
T add_atomically(T* address, T value) {
#define JITOPS_ATOMIC_INSTRUCTION(condition, kind, type)             \
  if constexpr (condition) {                                         \
    BitsOf<T> old;                                                   \
    asm volatile("atom.add.noftz." type " %0, [%1], %2;"             \
                 : "=" kind(old)                                     \
                 : "l"(address), kind(reinterpret<BitsOf<T>>(value)) \
                 : "memory");                                        \
    return reinterpret<T>(old);                                      \
  } else
  constexpr bool kIsHalf = requires { requires kIsSame<typename T::Format, HalfFormat>; } ||
                           requires { requires kIsSame<typename T::Lane::Format, HalfFormat>; };
  JITOPS_ATOMIC_INSTRUCTION(kIsPair<T> && kIsHalf, "r", "f16x2")
  JITOPS_ATOMIC_INSTRUCTION(kIsFloat16<T> && kIsHalf && __CUDA_ARCH__ >= 700, "h", "f16")
  JITOPS_ATOMIC_INSTRUCTION(kIsPair<T> && __CUDA_ARCH__ >= 900, "r", "bf16x2")
  JITOPS_ATOMIC_INSTRUCTION(kIsFloat16<T> && __CUDA_ARCH__ >= 900, "h", "bf16")
  if constexpr (Float16s<T>) {
    return change_atomically(address, [&](T old) { return Arithmetic<T>::add(old, value); });
  } else if constexpr (sizeof(T) == 8) {
    return atomicAdd(reinterpret_cast<unsigned long long*>(address), static_cast<unsigned long long>(value));
  } else {
    return change_atomically(address, [&](T old) { return old + value; });
  }
}
#endif

}  // namespace jitops::shared

#ifdef __CUDA_ARCH__
template <class T, class... None>
  requires(sizeof...(None) == 0 && jitops::shared::LacksAtomicAdd<T>)
T atomicAdd(T* address, jitops::shared::Exactly<T> value, None...) {
  return jitops::shared::add_atomically(address, value);
}
#endif
