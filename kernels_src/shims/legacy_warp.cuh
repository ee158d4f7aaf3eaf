// The warp functions with no mask, which CUDA has dropped. They act on the lanes that are active.
#pragma once

#include "shims/cuda.cuh"

// NOLINTBEGIN(*-identifier-naming, *-reserved-identifier, *-macro-parentheses): the names are CUDA's
// NVRTC still declares some of these, and then cannot assemble them for newer GPUs.
#define __shfl jitops_shfl
#define __shfl_up jitops_shfl_up
#define __shfl_down jitops_shfl_down
#define __shfl_xor jitops_shfl_xor
#define __ballot jitops_ballot
#define __any jitops_any
#define __all jitops_all

// clang-format off
#define JITOPS_LEGACY_SHUFFLE(name, Lane)                                                         \
  template <class T> auto jitops_##name(T value, Lane lane, int width = 32, unsigned lanes = __activemask()) { \
    return __##name##_sync(lanes, value, lane, width);                                            \
  }
JITOPS_LEGACY_SHUFFLE(shfl, int)
JITOPS_LEGACY_SHUFFLE(shfl_up, unsigned)
JITOPS_LEGACY_SHUFFLE(shfl_down, unsigned)
JITOPS_LEGACY_SHUFFLE(shfl_xor, int)

template <int = 0>
unsigned __ballot(int vote, unsigned lanes = __activemask()) { return __ballot_sync(lanes, vote != 0); }
template <int = 0> int __any(int vote, unsigned lanes = __activemask()) { return __any_sync(lanes, vote != 0); }
template <int = 0> int __all(int vote, unsigned lanes = __activemask()) { return __all_sync(lanes, vote != 0); }
// clang-format on
// NOLINTEND(*-identifier-naming, *-reserved-identifier, *-macro-parentheses)
