// CUDA's keywords and intrinsics, for a host compiler. Only one thread runs at a time, so atomics are
// plain operations and fences are empty.
#pragma once

#include "emulator/interface.cuh"

// NOLINTBEGIN(*-reserved-identifier, *-identifier-naming): the names are CUDA's
#define JITOPS_EMULATOR
#define __global__
#define __device__
#define __shared__ static
#define __launch_bounds__(...)
#define threadIdx (::jitops::kernels::emulator::machine->thread)
#define blockIdx (::jitops::kernels::emulator::machine->block)
#define blockDim (::jitops::kernels::emulator::machine->block_size)
#define gridDim (::jitops::kernels::emulator::machine->grid_size)

namespace jitops::kernels::emulator {

inline const Machine* machine = nullptr;

inline unsigned lane() { return threadIdx.x % 32; }

}  // namespace jitops::kernels::emulator

inline void __syncthreads() { jitops::kernels::emulator::machine->barrier(); }
inline void __syncwarp(unsigned lanes = ~0U) { jitops::kernels::emulator::machine->exchange(lanes, 0); }
inline void __threadfence() {}

template <class T>
T __shfl_sync(unsigned lanes, T value, int source) {
  jitops::kernels::emulator::Word word = 0;
  static_assert(sizeof value <= sizeof word);
  __builtin_memcpy(&word, &value, sizeof value);
  word = jitops::kernels::emulator::machine->exchange(lanes, word)[source & 31];
  __builtin_memcpy(&value, &word, sizeof value);
  return value;
}

template <class T>
T __shfl_xor_sync(unsigned lanes, T value, int flip) {
  return __shfl_sync(lanes, value, static_cast<int>(jitops::kernels::emulator::lane()) ^ flip);
}

template <class T>
T __shfl_up_sync(unsigned lanes, T value, unsigned distance) {
  const unsigned lane = jitops::kernels::emulator::lane();
  return __shfl_sync(lanes, value, static_cast<int>(lane >= distance ? lane - distance : lane));
}

inline unsigned __ballot_sync(unsigned lanes, bool vote) {
  const auto* votes = jitops::kernels::emulator::machine->exchange(lanes, vote ? 1 : 0);
  unsigned ballot = 0;
  for (unsigned lane = 0; lane < 32; ++lane) ballot |= static_cast<unsigned>(votes[lane]) << lane;
  return ballot;
}

template <class T>
T atomicExch(T* address, T value) {
  const T old = *address;
  *address = value;
  return old;
}

template <class T>
T atomicAdd(T* address, T value) {
  return atomicExch(address, *address + value);
}

template <class T>
T atomicOr(T* address, T value) {
  return atomicExch(address, *address | value);
}
// NOLINTEND(*-reserved-identifier, *-identifier-naming)
