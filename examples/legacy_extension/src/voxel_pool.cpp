#include <torch/extension.h>

at::Tensor voxel_pool_forward_cuda(const at::Tensor& features, const at::Tensor& voxels, int64_t num_voxels);
at::Tensor voxel_pool_backward_cuda(const at::Tensor& grad_output, const at::Tensor& voxels);

#define CHECK_INPUT(x, dims)                                 \
  AT_CHECK(x.type().is_cuda(), #x " must be a CUDA tensor"); \
  AT_CHECK(x.is_contiguous(), #x " must be contiguous");     \
  AT_CHECK(x.dim() == dims, #x " must be " #dims "-D, not ", x.dim(), "-D")

static void check_voxels(const at::Tensor& voxels, int64_t num_voxels) {
  CHECK_INPUT(voxels, 1);
  AT_CHECK(voxels.numel() > 0, "there must be at least one point");
  AT_CHECK(voxels.min().item<int64_t>() >= 0 && voxels.max().item<int64_t>() < num_voxels,
           "voxels must be at least 0 and less than ", num_voxels);
}

at::Tensor voxel_pool_forward(const at::Tensor& features, const at::Tensor& voxels, int64_t num_voxels) {
  CHECK_INPUT(features, 2);
  check_voxels(voxels, num_voxels);
  AT_CHECK(features.size(0) == voxels.size(0), "each point needs one voxel");
  return voxel_pool_forward_cuda(features, voxels, num_voxels);
}

at::Tensor voxel_pool_backward(const at::Tensor& grad_output, const at::Tensor& voxels) {
  CHECK_INPUT(grad_output, 2);
  check_voxels(voxels, grad_output.size(0));
  return voxel_pool_backward_cuda(grad_output, voxels);
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("forward", &voxel_pool_forward, "voxel pooling forward (CUDA)");
  m.def("backward", &voxel_pool_backward, "voxel pooling backward (CUDA)");
}
