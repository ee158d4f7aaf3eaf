// CUDA's keywords and intrinsics, for a host compiler. Only one thread runs at a time, so atomics are
// plain operations and fences are empty.
#pragma once

#include "emulator/interface.cuh"
#include "shims/vector_types.h"

// NOLINTBEGIN(*-reserved-identifier, *-identifier-naming): the names are CUDA's
#define JITOPS_EMULATOR
#define __global__
#define __device__
#define __shared__ static
#define __launch_bounds__(...)

// For what the runtime looks up in a compiled kernel.
#define JITOPS_EXPORT extern "C" __attribute__((visibility("default")))

// For atomics and the emulator's own state, whose loads and stores are no race.
#define JITOPS_UNWATCHED __attribute__((no_sanitize("thread")))

// Variables and not macros, since code may use these names for its own.
inline uint3 threadIdx, blockIdx;
inline dim3 blockDim, gridDim;

namespace jitops::kernels::emulator {

inline const Machine* machine = nullptr;

inline uint3 as_vector(Extent extent) { return {extent.x, extent.y, extent.z}; }

JITOPS_UNWATCHED inline void enter(const Machine* given) {
  machine = given;
  threadIdx = as_vector(machine->thread);
  blockIdx = as_vector(machine->block);
  blockDim = as_vector(machine->block_size);
  gridDim = as_vector(machine->grid_size);
}

// Other threads run during this and the barrier.
JITOPS_UNWATCHED inline const Word* exchange(unsigned lanes, Word value) {
  const Word* values = machine->exchange(lanes, value);
  threadIdx = as_vector(machine->thread);
  return values;
}

inline unsigned short turns_of_loops = 0;

// The front end puts this in each of a user's loops, and the next before each `return;`. Both give false.
JITOPS_UNWATCHED constexpr bool turn() {
  if (!__builtin_is_constant_evaluated() && ++turns_of_loops == 0) machine->pause();
  return false;
}

constexpr bool leave() {
  if (!__builtin_is_constant_evaluated()) machine->leave();
  return false;
}

inline int lane() {
  return static_cast<int>((threadIdx.x + (blockDim.x * (threadIdx.y + (blockDim.y * threadIdx.z)))) % 32);
}

template <class... Parameters>
void call(void (*kernel)(Parameters...), const void* const* arguments) {
  // The items of a braced list are evaluated in order, and those of a call are not.
  struct InOrder {
    InOrder(void (*function)(Parameters...), Parameters... values) { function(values...); }
  };
  const InOrder called{kernel, *static_cast<const Parameters*>(*arguments++)...};
}

template <class T>
T read_lane(unsigned lanes, T value, int source) {
  Word word = 0;
  static_assert(sizeof value <= sizeof word);
  __builtin_memcpy(&word, &value, sizeof value);
  word = exchange(lanes, word)[source];
  __builtin_memcpy(&value, &word, sizeof value);
  return value;
}

// From the lane `distance` away, unless that is outside this lane's segment of the warp.
template <class T>
T read_within(unsigned lanes, T value, int distance, int width) {
  const int place = (lane() % width) + distance;
  return read_lane(lanes, value, place >= 0 && place < width ? lane() + distance : lane());
}

}  // namespace jitops::kernels::emulator

JITOPS_UNWATCHED inline void jitops_barrier(const char* file, int line, int number) {
  jitops::kernels::emulator::machine->barrier({file, line, number});
  threadIdx = jitops::kernels::emulator::as_vector(jitops::kernels::emulator::machine->thread);
}

#define __syncthreads() jitops_barrier(__FILE__, __LINE__, __COUNTER__)
inline void __syncwarp(unsigned lanes = ~0U) { jitops::kernels::emulator::exchange(lanes, 0); }
inline void __threadfence() { jitops::kernels::emulator::machine->synchronise(); }

template <class T>
T __shfl_sync(unsigned lanes, T value, int source, int width = 32) {
  const int place = jitops::kernels::emulator::lane() % width;
  return jitops::kernels::emulator::read_within(lanes, value, (source & (width - 1)) - place, width);
}

template <class T>
T __shfl_xor_sync(unsigned lanes, T value, int flip, int width = 32) {
  const int lane = jitops::kernels::emulator::lane();
  const int source = (lane ^ flip) & 31;
  return jitops::kernels::emulator::read_lane(lanes, value, source / width > lane / width ? lane : source);
}

template <class T>
T __shfl_up_sync(unsigned lanes, T value, unsigned distance, int width = 32) {
  return jitops::kernels::emulator::read_within(lanes, value, -static_cast<int>(distance & 31), width);
}

template <class T>
T __shfl_down_sync(unsigned lanes, T value, unsigned distance, int width = 32) {
  return jitops::kernels::emulator::read_within(lanes, value, static_cast<int>(distance & 31), width);
}

inline unsigned __ballot_sync(unsigned lanes, bool vote) {
  const auto* votes = jitops::kernels::emulator::exchange(lanes, vote ? 1 : 0);
  unsigned ballot = 0;
  for (unsigned lane = 0; lane < 32; ++lane) ballot |= static_cast<unsigned>(votes[lane]) << lane;
  return ballot;
}

// The empty pack makes these lose to a user's template, as well as to a user's function.
#define JITOPS_ATOMIC(name, ...)                                      \
  template <class T, class... None>                                   \
    requires(sizeof...(None) == 0)                                    \
  JITOPS_UNWATCHED T name(T* address, decltype(T()) value, None...) { \
    const T old = *address;                                           \
    *address = __VA_ARGS__;                                           \
    return old;                                                       \
  }

JITOPS_ATOMIC(atomicExch, (__threadfence(), value))
JITOPS_ATOMIC(atomicAdd, old + value)
JITOPS_ATOMIC(atomicOr, old | value)
JITOPS_ATOMIC(atomicMax, old < value ? value : old)

template <class T>
JITOPS_UNWATCHED T atomicCAS(T* address, decltype(T()) expected, decltype(T()) value) {
  __threadfence();
  const T old = *address;
  if (old == expected) *address = value;
  return old;
}

#define JITOPS_EMULATE(...)                                                                   \
  JITOPS_EXPORT void jitops_emulate(const jitops::kernels::emulator::Machine* jitops_machine, \
                                    const void* const* jitops_arguments) {                    \
    jitops::kernels::emulator::enter(jitops_machine);                                         \
    jitops::kernels::emulator::call(&__VA_ARGS__, jitops_arguments);                          \
  }
// NOLINTEND(*-reserved-identifier, *-identifier-naming)
