// Comes before NVIDIA's headers, which in turn come before the shims, so that neither sees the other's names.
#pragma once

#ifdef __CUDA_ARCH__
// NOLINTBEGIN(*-identifier-naming, *-reserved-identifier): the names are C's and NVIDIA's
// The halves are ours, since host code shares them. NVIDIA's libraries treat them as any other struct.
#define __CUDA_FP16_H__
#define __CUDA_BF16_H__
#define CCCL_DISABLE_FP16_SUPPORT
#define CCCL_DISABLE_BF16_SUPPORT
#define CUB_DISABLE_BF16_SUPPORT

// libcu++ makes these `long long`, and on the host, whose types name a kernel's instances, they are `long`.
#define int64_t nvidia_int64_t
#define uint64_t nvidia_uint64_t
#define intptr_t nvidia_intptr_t
#define uintptr_t nvidia_uintptr_t
#define intmax_t nvidia_intmax_t
#define uintmax_t nvidia_uintmax_t
#define int_fast16_t nvidia_int_fast16_t
#define int_fast32_t nvidia_int_fast32_t
#define int_fast64_t nvidia_int_fast64_t
#define int_least64_t nvidia_int_least64_t
#define uint_fast16_t nvidia_uint_fast16_t
#define uint_fast32_t nvidia_uint_fast32_t
#define uint_fast64_t nvidia_uint_fast64_t
#define uint_least64_t nvidia_uint_least64_t

// CUB brings parts of Thrust along, and the Thrust that users see is ours.
#define THRUST_WRAPPED_NAMESPACE jitops_nvidia
// NOLINTEND(*-identifier-naming, *-reserved-identifier)
#endif
