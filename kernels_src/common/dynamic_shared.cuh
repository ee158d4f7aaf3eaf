#pragma once

#ifdef JITOPS_EMULATOR
#include "emulator/dynamic_shared.cuh"
#endif

namespace jitops::kernels {

// The shared memory that the launch asked for, which may be more than the 48 KiB that a kernel can declare.
template <class T>
T* dynamic_shared() {
#ifdef JITOPS_EMULATOR
  return reinterpret_cast<T*>(emulator::dynamic_shared);
#else
  extern __shared__ uint4 shared_words[];
  return reinterpret_cast<T*>(shared_words);
#endif
}

}  // namespace jitops::kernels
