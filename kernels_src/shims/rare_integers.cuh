// The integer types of stdint.h and sys/types.h that few kernels use.
#pragma once

#include "shims/basics.h"

// NOLINTBEGIN(*-identifier-naming, *-std-namespace-*): the names are C's
#define JITOPS_INTEGER_ALIAS(name, bits)     \
  using int_##name##_t = int##bits##_t;      \
  using uint_##name##_t = uint##bits##_t;    \
  namespace std {                            \
  using ::int_##name##_t, ::uint_##name##_t; \
  }

JITOPS_INTEGER_ALIAS(least8, 8)
JITOPS_INTEGER_ALIAS(least16, 16)
JITOPS_INTEGER_ALIAS(least32, 32)
JITOPS_INTEGER_ALIAS(least64, 64)
JITOPS_INTEGER_ALIAS(fast8, 8)
JITOPS_INTEGER_ALIAS(fast16, 64)
JITOPS_INTEGER_ALIAS(fast32, 64)
JITOPS_INTEGER_ALIAS(fast64, 64)

using u_char = uint8_t;
using u_short = uint16_t;
using u_int = uint32_t;
using u_long = uint64_t;
using u_int8_t = uint8_t;
using u_int16_t = uint16_t;
using u_int32_t = uint32_t;
using u_int64_t = uint64_t;
using ulong = uint64_t;
// NOLINTEND(*-identifier-naming, *-std-namespace-*)
