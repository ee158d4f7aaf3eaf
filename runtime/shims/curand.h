// What curand_kernel.h gives to host code: the states, with the names and sizes that they have on the device, and
// enough of the functions for the device code beside it to parse. cuRAND's host API is not here.
#pragma once

#include "shims/cuda.h"

// NOLINTBEGIN(*-identifier-naming, *-macro-parentheses): the names are cuRAND's
#define JITOPS_CURAND_STATE(Name, bytes, alignment) \
  struct alignas(alignment) curandState##Name {     \
    unsigned char opaque[bytes];                    \
  };                                                \
  using curandState##Name##_t = curandState##Name;
JITOPS_CURAND_STATE(XORWOW, 48, 8)
JITOPS_CURAND_STATE(MRG32k3a, 48, 8)
JITOPS_CURAND_STATE(Philox4_32_10, 64, 16)
JITOPS_CURAND_STATE(Sobol32, 140, 4)
JITOPS_CURAND_STATE(ScrambledSobol32, 140, 4)
JITOPS_CURAND_STATE(Sobol64, 536, 8)
JITOPS_CURAND_STATE(ScrambledSobol64, 536, 8)
#undef JITOPS_CURAND_STATE

using curandState = curandStateXORWOW;
using curandState_t = curandStateXORWOW;
using curandDirectionVectors32_t = unsigned[32];
using curandDirectionVectors64_t = unsigned long long[64];

// None is defined: host code that really calls one does not link.
#define JITOPS_GIVES(Result, name) \
  template <class... Arguments>    \
  Result name(Arguments...);
#define JITOPS_DRAWS(name)                \
  JITOPS_GIVES(float, name)               \
  JITOPS_GIVES(float2, name##2)           \
  JITOPS_GIVES(float4, name##4)           \
  JITOPS_GIVES(double, name##_double)     \
  JITOPS_GIVES(double2, name##2##_double) \
  JITOPS_GIVES(double4, name##4##_double)
// clang-format off
JITOPS_GIVES(void, curand_init) JITOPS_GIVES(void, skipahead) JITOPS_GIVES(void, skipahead_sequence)
JITOPS_GIVES(void, skipahead_subsequence) JITOPS_GIVES(unsigned, curand) JITOPS_GIVES(uint4, curand4)
JITOPS_GIVES(unsigned, curand_poisson) JITOPS_GIVES(uint4, curand_poisson4) JITOPS_GIVES(uint4, curand_Philox4x32_10)
JITOPS_DRAWS(curand_uniform) JITOPS_DRAWS(curand_normal) JITOPS_DRAWS(curand_log_normal)
#undef JITOPS_GIVES
#undef JITOPS_DRAWS
// NOLINTEND(*-identifier-naming, *-macro-parentheses)
    // clang-format on
