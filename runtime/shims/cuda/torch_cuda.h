// torch::cuda. It comes with <torch/torch.h>, so it needs none of CUDA's own names.
#pragma once

#include "shims/torch/context.h"
#include "shims/torch/guards.h"

namespace torch::cuda {

JITOPS_LAZY size_t device_count() { return at::getNumGPUs(); }
JITOPS_LAZY bool is_available() { return at::hasCUDA(); }
JITOPS_LAZY void synchronize(int64_t device = -1) {
  const c10::DeviceGuard guard(static_cast<int>(device));
  jitops::ext::check_gpu(jitops::ext::table().gpu->synchronize());
}

}  // namespace torch::cuda
