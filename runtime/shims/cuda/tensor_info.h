// What host code does to index a strided tensor from a kernel.
#pragma once

#include "shims/torch.h"
// It uses torch's checks.
#include "shims/tensor_info.h"

// NOLINTBEGIN(*-identifier-naming): the names are torch's
namespace at::cuda::detail {

using at::native::canUse32BitIndexMath;  // NOLINT(misc-unused-using-decls)

template <class T, class Index>
TensorInfo<T, Index> getTensorInfo(const Tensor& tensor) {
  return {tensor.data_ptr<std::remove_const_t<T>>(), static_cast<int>(tensor.dim()), tensor.sizes().data(),
          tensor.strides().data()};
}

// False only if no two elements can share an address.
JITOPS_LAZY bool maybeOverlappingIndices(const Tensor& tensor) {
  std::multimap<int64_t, int64_t> size_by_stride;
  for (int64_t axis = 0; axis < tensor.dim(); ++axis) {
    if (tensor.size(axis) > 1) size_by_stride.emplace(tensor.stride(axis), tensor.size(axis));
  }
  int64_t reach = 0;
  for (const auto& [stride, size] : size_by_stride) {
    if (stride <= reach) return true;
    reach += (size - 1) * stride;
  }
  return false;
}

}  // namespace at::cuda::detail
// NOLINTEND(*-identifier-naming)
