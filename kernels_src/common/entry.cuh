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
concept CapsRegisters = requires { Body::kBlocksPerProcessor; };

template <class Body>
using Launchable = Choose<HasOwnBlocks<Body>, Body, GridStrideLoop<Body>>;

template <class Body>
inline constexpr int kMinBlocks = 1;

// GPUs differ in how many threads a processor holds, and the compiler refuses a promise of more.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ != 750
inline constexpr int kProcessorThreads = 1536;
#else
inline constexpr int kProcessorThreads = 1024;
#endif

template <CapsRegisters Body>
inline constexpr int kMinBlocks<Body> = smaller(Body::kBlocksPerProcessor, kProcessorThreads / Body::kThreads);

}  // namespace jitops::kernels
