// CUB's functors and small helpers, for kernels that need no more of it, and because CUDA 13's CUB has dropped them.
#pragma once

#include "shims/cub_macros.h"
#include "shims/cuda.cuh"

// NOLINTBEGIN(*-identifier-naming, *-macro-parentheses): the names are CUB's
// clang-format off
namespace cub {

#if !defined(CUB_VERSION) || CUB_VERSION >= 300000
#define JITOPS_CUB_FUNCTOR(Name, ...)                                                             \
  struct Name {                                                                                   \
    template <class A, class B> constexpr auto operator()(A a, B b) const { return __VA_ARGS__; } \
  };
JITOPS_CUB_FUNCTOR(Sum, a + b)
JITOPS_CUB_FUNCTOR(Difference, a - b)
JITOPS_CUB_FUNCTOR(Division, a / b)
JITOPS_CUB_FUNCTOR(Min, b < a ? b : a)
JITOPS_CUB_FUNCTOR(Max, a < b ? b : a)
JITOPS_CUB_FUNCTOR(Equality, a == b)
JITOPS_CUB_FUNCTOR(Inequality, a != b)
#undef JITOPS_CUB_FUNCTOR

template <int kValue> struct Int2Type { static constexpr int VALUE = kValue; };
template <class A, class B> constexpr A DivideAndRoundUp(A a, B b) { return (a / b) + (a % b != 0 ? 1 : 0); }

inline unsigned LaneId() { return (threadIdx.x + (blockDim.x * (threadIdx.y + (blockDim.y * threadIdx.z)))) % 32; }
inline unsigned LaneMaskLt() { return (1U << LaneId()) - 1; }
inline unsigned LaneMaskLe() { return (2U << LaneId()) - 1; }
inline unsigned LaneMaskGt() { return ~LaneMaskLe(); }
inline unsigned LaneMaskGe() { return ~LaneMaskLt(); }
inline void CTA_SYNC() { __syncthreads(); }
inline int CTA_SYNC_AND(int vote) { return __syncthreads_and(vote != 0); }
inline int CTA_SYNC_OR(int vote) { return __syncthreads_or(vote != 0); }
inline void WARP_SYNC(unsigned lanes) { __syncwarp(lanes); }
inline int WARP_ANY(int vote, unsigned lanes) { return __any_sync(lanes, vote != 0); }
inline int WARP_ALL(int vote, unsigned lanes) { return __all_sync(lanes, vote != 0); }
inline unsigned WARP_BALLOT(int vote, unsigned lanes) { return __ballot_sync(lanes, vote != 0); }
inline unsigned SHFL_IDX_SYNC(unsigned word, int lane, unsigned lanes) { return __shfl_sync(lanes, word, lane); }
#endif

}  // namespace cub
// clang-format on
// NOLINTEND(*-identifier-naming, *-macro-parentheses)
