#pragma once

#include <algorithm>

#define THREADS 256
#define CHECK_INPUT(x) TORCH_CHECK(x.is_cuda() && x.is_contiguous(), #x " must be a contiguous CUDA tensor")
#define CUDA_1D_KERNEL_LOOP(i, n) \
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < (n); i += blockDim.x * gridDim.x)

inline int blocks_for(int64_t items) { return std::min<int64_t>((items + THREADS - 1) / THREADS, 4096); }
