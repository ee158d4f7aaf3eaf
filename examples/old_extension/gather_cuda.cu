// A typical extension: it picks columns out of [B, C, N] features. Its port left this file as it was.
#include <ATen/cuda/CUDAContext.h>
#include <torch/extension.h>

#include <THC/THCAtomics.cuh>

#include "cuda_helpers.h"

namespace {

template <typename scalar_t>
__global__ void gather_forward_kernel(const int total, const scalar_t* __restrict__ features, const int64_t* index,
                                      scalar_t* output, const int channels, const int points, const int picked) {
  CUDA_1D_KERNEL_LOOP(i, total) {
    const int row = i / picked;
    output[i] = features[row * points + index[row / channels * picked + i % picked]];
  }
}

template <typename scalar_t>
__global__ void gather_backward_kernel(
    const torch::PackedTensorAccessor32<scalar_t, 3, torch::RestrictPtrTraits> grad_output,
    const torch::PackedTensorAccessor32<int64_t, 2, torch::RestrictPtrTraits> index,
    torch::PackedTensorAccessor32<scalar_t, 3, torch::RestrictPtrTraits> grad_features) {
  const int b = blockIdx.y, c = blockIdx.x;
  for (int m = threadIdx.x; m < index.size(1); m += blockDim.x) {
    gpuAtomicAdd(&grad_features[b][c][index[b][m]], grad_output[b][c][m]);
  }
}

}  // namespace

at::Tensor gather_forward_cuda(const at::Tensor& features, const at::Tensor& index) {
  CHECK_INPUT(features);
  CHECK_INPUT(index);
  auto output = features.new_empty({features.size(0), features.size(1), index.size(1)});
  AT_DISPATCH_FLOATING_TYPES_AND_HALF(features.scalar_type(), "gather_forward", [&] {
    gather_forward_kernel<scalar_t><<<blocks_for(output.numel()), THREADS, 0, at::cuda::getCurrentCUDAStream()>>>(
        output.numel(), features.data_ptr<scalar_t>(), index.data_ptr<int64_t>(), output.data_ptr<scalar_t>(),
        features.size(1), features.size(2), index.size(1));
  });
  return output;
}

at::Tensor gather_backward_cuda(const at::Tensor& grad_output, const at::Tensor& index, int64_t points) {
  auto grad_features = grad_output.new_zeros({grad_output.size(0), grad_output.size(1), points});
  const dim3 blocks(grad_output.size(1), grad_output.size(0));
  AT_DISPATCH_FLOATING_TYPES_AND_HALF(grad_output.scalar_type(), "gather_backward", [&] {
    gather_backward_kernel<scalar_t><<<blocks, THREADS, 0, at::cuda::getCurrentCUDAStream()>>>(
        grad_output.packed_accessor32<scalar_t, 3, torch::RestrictPtrTraits>(),
        index.packed_accessor32<int64_t, 2, torch::RestrictPtrTraits>(),
        grad_features.packed_accessor32<scalar_t, 3, torch::RestrictPtrTraits>());
  });
  return grad_features;
}
