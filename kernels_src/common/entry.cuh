// What the entry point that the runtime writes for each variant needs.
#pragma once

#include "common/loop.cuh"

namespace jitops::kernels {

template <class Body>
struct GridStrideLoop {
  using Params = LoopParams<typename Body::Params>;
  static constexpr int kThreads = kLoopThreads;

  static void run(const Params& params) {
    const int64 step = int64{gridDim.x} * kThreads;
    for (int64 index = (int64{blockIdx.x} * kThreads) + threadIdx.x; index < params.items; index += step) {
      Body::item(params.body, index);
    }
  }
};

template <class Body>
concept HasOwnBlocks = requires { Body::kThreads; };

template <class Body>
concept CapsRegisters = requires { Body::kBlocksPerSm; };

template <class Body>
using Launchable = Choose<HasOwnBlocks<Body>, Body, GridStrideLoop<Body>>;

template <class Body>
inline constexpr int kMinBlocks = 1;

// GPUs differ in how many threads an SM holds, and the compiler refuses a promise of more.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ != 750
inline constexpr int kThreadsPerSm = 1536;
#else
inline constexpr int kThreadsPerSm = 1024;
#endif

// They differ in an SM's shared memory too. The emulator's figure does not matter.
#if !defined(__CUDA_ARCH__) || (__CUDA_ARCH__ >= 900 && __CUDA_ARCH__ < 1200)
inline constexpr int kSharedKibPerSm = 228;
#elif __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 870
inline constexpr int kSharedKibPerSm = 164;
#elif __CUDA_ARCH__ >= 860
inline constexpr int kSharedKibPerSm = 100;
#elif __CUDA_ARCH__ == 610 || __CUDA_ARCH__ == 700 || __CUDA_ARCH__ == 720
inline constexpr int kSharedKibPerSm = 96;
#else
inline constexpr int kSharedKibPerSm = 64;
#endif

// A kernel that caps its registers tells its shared memory by a struct `Shared`, or by `kSharedBytes`.
template <class Body>
constexpr int shared_bytes_of() {
  if constexpr (requires { Body::kSharedBytes; }) {
    return Body::kSharedBytes;
  } else if constexpr (requires { typename Body::Shared; }) {
    return sizeof(typename Body::Shared);
  } else {
    return 0;
  }
}

// Registers are not worth saving for blocks that could not be resident anyway. The driver keeps 1 KiB for each block.
template <CapsRegisters Body>
inline constexpr int kMinBlocks<Body> = smaller(smaller(Body::kBlocksPerSm, kThreadsPerSm / Body::kThreads),
                                                kSharedKibPerSm * 1024 / (shared_bytes_of<Body>() + 1024));

}  // namespace jitops::kernels
