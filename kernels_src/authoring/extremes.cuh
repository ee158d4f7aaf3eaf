// An atomic maximum or minimum of floats or integers, in one instruction.
#pragma once

#include "common/basics.cuh"

namespace jitops::kernels {

template <bool kIsMax, class Word>
void keep_extreme_word(void* address, Word value) {
  if constexpr (kIsMax) {
    atomicMax(static_cast<Word*>(address), value);
  } else {
    atomicMin(static_cast<Word*>(address), value);
  }
}

// A GPU has these only for integers. The bits of positive floats are in the order of signed integers, and those of
// negative ones in the reverse order of unsigned integers. A NaN gets the bits that beat all others, so it stays.
template <bool kIsMax, class T>
void keep_extreme(T* address, T value) {
  using Signed = Choose<sizeof(T) == 8, long long, int>;
  using Unsigned = Choose<sizeof(T) == 8, unsigned long long, unsigned>;
  const auto winning_nan = static_cast<Signed>(~Unsigned{0} >> (kIsMax ? 1 : 0));
  const Signed bits = is_nan(value) ? winning_nan : bit_cast<Signed>(value);
  if (Integer<T> || bits >= 0) {
    keep_extreme_word<kIsMax>(address, bits);
  } else {
    keep_extreme_word<!kIsMax>(address, static_cast<Unsigned>(bits));
  }
}

}  // namespace jitops::kernels
