// How 16-bit floats, torch's and CUDA's, travel: as a kernel's arguments, between lanes, and with cache hints.
#pragma once

#include "authoring/parameters.cuh"
#include "shims/cuda.cuh"
#include "shims/float16.h"

namespace jitops::shared {

template <class T>
concept Float16s = kIsFloat16<T> || kIsPair<T>;

template <class T>
using BitsOf = kernels::Choose<sizeof(T) == 2, uint16_t, uint32_t>;

}  // namespace jitops::shared

namespace jitops::kernels {
template <class T>
  requires shared::kIsFloat16<T>
inline constexpr ParameterCode kCodeOf<T> = {
    ParameterCode::scalar,
    shared::kIsSame<typename T::Format, shared::HalfFormat> ? ParameterCode::floating : ParameterCode::bfloat, 2};
}  // namespace jitops::kernels

// The emulator's own take any type.
#ifdef __CUDA_ARCH__
#define JITOPS_HALF_SHUFFLE(name, Lane)                                            \
  template <jitops::shared::Float16s T>                                            \
  T name(unsigned lanes, T value, Lane lane, int width = 32) {                     \
    using namespace jitops::shared;                                                \
    const unsigned bits = reinterpret<BitsOf<T>>(value);                           \
    return reinterpret<T>(static_cast<BitsOf<T>>(name(lanes, bits, lane, width))); \
  }
#define JITOPS_HALF_LOAD(name)                                                \
  template <jitops::shared::Float16s T>                                       \
  T name(const T* address) {                                                  \
    using namespace jitops::shared;                                           \
    return reinterpret<T>(name(reinterpret_cast<const BitsOf<T>*>(address))); \
  }
#define JITOPS_HALF_STORE(name)                                                 \
  template <jitops::shared::Float16s T>                                         \
  void name(T* address, jitops::shared::Exactly<T> value) {                     \
    using namespace jitops::shared;                                             \
    name(reinterpret_cast<BitsOf<T>*>(address), reinterpret<BitsOf<T>>(value)); \
  }

JITOPS_HALF_SHUFFLE(__shfl_sync, int)
JITOPS_HALF_SHUFFLE(__shfl_up_sync, unsigned)
JITOPS_HALF_SHUFFLE(__shfl_down_sync, unsigned)
JITOPS_HALF_SHUFFLE(__shfl_xor_sync, int)
JITOPS_HALF_LOAD(__ldg)
JITOPS_HALF_LOAD(__ldca)
JITOPS_HALF_LOAD(__ldcg)
JITOPS_HALF_LOAD(__ldcs)
JITOPS_HALF_LOAD(__ldlu)
JITOPS_HALF_LOAD(__ldcv)
JITOPS_HALF_STORE(__stwb)
JITOPS_HALF_STORE(__stcg)
JITOPS_HALF_STORE(__stcs)
JITOPS_HALF_STORE(__stwt)
#endif
