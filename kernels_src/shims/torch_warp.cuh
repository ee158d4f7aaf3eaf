// ATen/cuda/DeviceUtils.cuh, and the sums and maxima of ATen/native/cuda/block_reduce.cuh.
#pragma once

#include "shims/torch.cuh"

// NOLINTBEGIN(*-identifier-naming, *-macro-parentheses): the names are torch's
// clang-format off
template <int = 0> unsigned ACTIVE_MASK(unsigned lanes = __activemask()) { return lanes; }
template <int = 0> void WARP_SYNC(unsigned lanes = ~0U) { __syncwarp(lanes); }
template <int = 0> unsigned WARP_BALLOT(int vote, unsigned lanes = ~0U) { return __ballot_sync(lanes, vote != 0); }

// Many extensions have copies of these. The second type parameter lets those go first.
#define JITOPS_TORCH_SHUFFLE(name, intrinsic, Exact)                                                   \
  template <class T, class Lane> T name(T value, Lane lane, int width = 32, unsigned lanes = ~0U) {    \
    return intrinsic(lanes, value, static_cast<Exact>(lane), width);                                   \
  }
JITOPS_TORCH_SHUFFLE(WARP_SHFL, __shfl_sync, int)
JITOPS_TORCH_SHUFFLE(WARP_SHFL_UP, __shfl_up_sync, unsigned)
JITOPS_TORCH_SHUFFLE(WARP_SHFL_DOWN, __shfl_down_sync, unsigned)
JITOPS_TORCH_SHUFFLE(WARP_SHFL_XOR, __shfl_xor_sync, int)
// clang-format on

JITOPS_YIELDING(class T)
T doLdg(const T* address, None...) {
  if constexpr (requires { __ldg(address); }) {
    return __ldg(address);
  } else {
    return *address;
  }
}

namespace at::native::cuda_utils {

inline constexpr int kCUDABlockReduceNumThreads = 512;
inline constexpr int kCUDABlockReduceMaxThreads = 1024;

// The first lane, or the first thread, gets the result. A block is whole warps, and `shared` has room for one T each.
#define JITOPS_TORCH_REDUCTION(name, identity, ...)                         \
  template <class T>                                                        \
  T WarpReduce##name(T value) {                                             \
    for (int distance = 16; distance > 0; distance /= 2) {                  \
      const T other = WARP_SHFL_DOWN(value, distance);                      \
      value = __VA_ARGS__;                                                  \
    }                                                                       \
    return value;                                                           \
  }                                                                         \
  template <class T>                                                        \
  T BlockReduce##name(T value, T* shared) {                                 \
    value = WarpReduce##name(value);                                        \
    __syncthreads();                                                        \
    if (threadIdx.x % 32 == 0) shared[threadIdx.x / 32] = value;            \
    __syncthreads();                                                        \
    value = threadIdx.x < blockDim.x / 32 ? shared[threadIdx.x] : identity; \
    return threadIdx.x < 32 ? WarpReduce##name(value) : value;              \
  }

JITOPS_TORCH_REDUCTION(Sum, T(0), value + other)
JITOPS_TORCH_REDUCTION(Max, shared[0], jitops::kernels::is_nan(value) || value > other ? value : other)

}  // namespace at::native::cuda_utils
// NOLINTEND(*-identifier-naming, *-macro-parentheses)
