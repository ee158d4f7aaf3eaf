// As shims/torch/instances.h, for CUDA's side.
#pragma once

#include "shims/cuda/torch_streams.h"
#include "shims/torch/instances.h"

namespace c10::cuda {

JITOPS_INSTANCE CUDAStream getCurrentCUDAStream<>(int64_t);
JITOPS_INSTANCE void OptionalCUDAGuard::set_index<>(int64_t);

}  // namespace c10::cuda

JITOPS_INSTANCE int jitops::ext::cuda_index<>(c10::Device);
