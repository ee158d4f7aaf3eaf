// An operator's name hashes each included file once: those in untaken branches too, but none inside `#if 0`.
#pragma once

#include <cuda_runtime.h>

#include "inner/middle.cuh"
#include "twice.cuh"

#if 0
#include "disabled.cuh"
#else
#include "otherwise.cuh"
#endif

#ifdef NEVER_DEFINED
#include "no_such_file.cuh"
#include "untaken.cuh"
#else
#define SHIFT ONE
#endif

template <class T>
__device__ T curve(T value) {
  return twice(square(value)) + SHIFT;
}

inline int host_only() { return 0; }
