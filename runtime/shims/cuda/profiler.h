// The CUDA profiler's switch and NVTX's marks, by way of torch's.
#pragma once

#include "shims/core/call.h"
#include "shims/cuda/status.h"
#include "shims/torch.h"

namespace jitops::ext {
inline Function profiler_service("cuda_profiler");
}

// NOLINTBEGIN(*-identifier-naming): the names are CUDA's
using nvtxRangeId_t = uint64_t;

JITOPS_LAZY cudaError_t cudaProfilerStart() {
  jitops::ext::profiler_service.call<void>("start");
  return cudaSuccess;
}
JITOPS_LAZY cudaError_t cudaProfilerStop() {
  jitops::ext::profiler_service.call<void>("stop");
  return cudaSuccess;
}

JITOPS_LAZY void nvtxMarkA(const char* text) { jitops::ext::profiler_service.call<void>("mark", text); }
JITOPS_LAZY int nvtxRangePushA(const char* text) { return jitops::ext::profiler_service.call<int>("range_push", text); }
JITOPS_LAZY int nvtxRangePop() { return jitops::ext::profiler_service.call<int>("range_pop"); }
JITOPS_LAZY nvtxRangeId_t nvtxRangeStartA(const char* text) {
  return jitops::ext::profiler_service.call<nvtxRangeId_t>("range_start", text);
}
JITOPS_LAZY void nvtxRangeEnd(nvtxRangeId_t range) { jitops::ext::profiler_service.call<void>("range_end", range); }
JITOPS_LAZY void nvtxMark(const char* text) { nvtxMarkA(text); }
JITOPS_LAZY int nvtxRangePush(const char* text) { return nvtxRangePushA(text); }
JITOPS_LAZY nvtxRangeId_t nvtxRangeStart(const char* text) { return nvtxRangeStartA(text); }
// NOLINTEND(*-identifier-naming)
