#include <ATen/ATen.h>
#include <ATen/cuda/CUDAContext.h>
#include <THC/THC.h>

#include <THC/THCAtomics.cuh>
#include <THC/THCDeviceUtils.cuh>

#define CUDA_1D_KERNEL_LOOP(i, n) \
  for (int64_t i = blockIdx.x * blockDim.x + threadIdx.x; i < (n); i += blockDim.x * gridDim.x)

const int64_t THREADS = 256;
const int64_t MAX_BLOCKS = 4096;

__global__ void count_kernel(const int64_t num_points, const int64_t* voxels, int* counts) {
  CUDA_1D_KERNEL_LOOP(point, num_points) { atomicAdd(counts + voxels[point], 1); }
}

template <typename T>
__global__ void forward_kernel(const int64_t size, const int64_t channels, const T* features, const int64_t* voxels,
                               const int* counts, T* output) {
  CUDA_1D_KERNEL_LOOP(index, size) {
    const int64_t voxel = voxels[index / channels];
    atomicAdd(output + voxel * channels + index % channels, features[index] / counts[voxel]);
  }
}

template <typename T>
__global__ void backward_kernel(const int64_t size, const int64_t channels, const T* grad_output, const int64_t* voxels,
                                const int* counts, T* grad_features) {
  CUDA_1D_KERNEL_LOOP(index, size) {
    const int64_t voxel = voxels[index / channels];
    grad_features[index] = grad_output[voxel * channels + index % channels] / counts[voxel];
  }
}

static dim3 grid_for(int64_t size) { return dim3(std::min(THCCeilDiv(size, THREADS), MAX_BLOCKS)); }

// The caller frees the counts.
static int* count_points(THCState* state, const int64_t* voxels, int64_t num_points, int64_t num_voxels) {
  cudaStream_t stream = THCState_getCurrentStream(state);
  int* counts = (int*)THCudaMalloc(state, num_voxels * sizeof(int));
  THCudaCheck(cudaMemsetAsync(counts, 0, num_voxels * sizeof(int), stream));
  count_kernel<<<grid_for(num_points), THREADS, 0, stream>>>(num_points, voxels, counts);
  return counts;
}

at::Tensor voxel_pool_forward_cuda(const at::Tensor& features, const at::Tensor& voxels, int64_t num_voxels) {
  THCState* state = at::globalContext().lazyInitCUDA();
  const int64_t channels = features.size(1);
  at::Tensor output = at::zeros({num_voxels, channels}, features.type());

  AT_DISPATCH_FLOATING_TYPES(features.type(), "voxel_pool_forward", [&] {
    int* counts = count_points(state, voxels.data<int64_t>(), voxels.size(0), num_voxels);
    forward_kernel<scalar_t><<<grid_for(features.numel()), THREADS, 0, THCState_getCurrentStream(state)>>>(
        features.numel(), channels, features.data<scalar_t>(), voxels.data<int64_t>(), counts, output.data<scalar_t>());
    THCudaFree(state, counts);
  });
  THCudaCheck(cudaGetLastError());
  return output;
}

at::Tensor voxel_pool_backward_cuda(const at::Tensor& grad_output, const at::Tensor& voxels) {
  THCState* state = at::globalContext().lazyInitCUDA();
  const int64_t channels = grad_output.size(1);
  at::Tensor grad_features = at::empty({voxels.size(0), channels}, grad_output.type());

  AT_DISPATCH_FLOATING_TYPES(grad_output.type(), "voxel_pool_backward", [&] {
    int* counts = count_points(state, voxels.data<int64_t>(), voxels.size(0), grad_output.size(0));
    backward_kernel<scalar_t><<<grid_for(grad_features.numel()), THREADS, 0, THCState_getCurrentStream(state)>>>(
        grad_features.numel(), channels, grad_output.data<scalar_t>(), voxels.data<int64_t>(), counts,
        grad_features.data<scalar_t>());
    THCudaFree(state, counts);
  });
  THCudaCheck(cudaGetLastError());
  return grad_features;
}
