// The CUDA profiler's switch and NVTX's marks, by way of torch's.
#pragma once

#include "shims/core/call.h"
#include "shims/cuda/status.h"

namespace jitops::ext {
inline Function profiler_service("cuda_profiler");
}

// NOLINTBEGIN(*-identifier-naming): the names are CUDA's
using nvtxRangeId_t = uint64_t;

inline cudaError_t cudaProfilerStart() {
  jitops::ext::profiler_service.call<void>("start");
  return cudaSuccess;
}
inline cudaError_t cudaProfilerStop() {
  jitops::ext::profiler_service.call<void>("stop");
  return cudaSuccess;
}

inline void nvtxMarkA(const char* text) { jitops::ext::profiler_service.call<void>("mark", text); }
inline int nvtxRangePushA(const char* text) { return jitops::ext::profiler_service.call<int>("range_push", text); }
inline int nvtxRangePop() { return jitops::ext::profiler_service.call<int>("range_pop"); }
inline nvtxRangeId_t nvtxRangeStartA(const char* text) {
  return jitops::ext::profiler_service.call<nvtxRangeId_t>("range_start", text);
}
inline void nvtxRangeEnd(nvtxRangeId_t range) { jitops::ext::profiler_service.call<void>("range_end", range); }
inline void nvtxMark(const char* text) { nvtxMarkA(text); }
inline int nvtxRangePush(const char* text) { return nvtxRangePushA(text); }
inline nvtxRangeId_t nvtxRangeStart(const char* text) { return nvtxRangeStartA(text); }
// NOLINTEND(*-identifier-naming)
