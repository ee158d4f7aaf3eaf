// What every header of CUDA's, and every one of torch's about CUDA, gives to host code.
#pragma once

#include "shims/torch.h"
// The rest build on it.
#include "shims/cuda/copies.h"
#include "shims/cuda/cublas.h"
#include "shims/cuda/devices.h"
#include "shims/cuda/errors.h"
#include "shims/cuda/instances.h"
#include "shims/cuda/kernels.h"
#include "shims/cuda/keywords.h"
#include "shims/cuda/memory.h"
#include "shims/cuda/profiler.h"
#include "shims/cuda/streams.h"
#include "shims/cuda/tensor_info.h"
#include "shims/cuda/thc.h"
#include "shims/cuda/torch_allocator.h"
#include "shims/cuda/torch_blas.h"
#include "shims/cuda/torch_cuda.h"
#include "shims/cuda/torch_devices.h"
#include "shims/cuda/torch_random.h"
#include "shims/cuda/torch_streams.h"

// Other files are free to use these names.
#ifdef __CUDACC__
#include "shims/cuda/nvcc.h"
#endif
