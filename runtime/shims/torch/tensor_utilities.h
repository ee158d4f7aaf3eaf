// Functions of tensors that are not operators.
#pragma once

#include "shims/torch/operators.h"

// NOLINTBEGIN(*-identifier-naming): the names are torch's
namespace at {

inline int64_t numel(const Tensor& tensor) { return tensor.numel(); }
JITOPS_LAZY int64_t size(const Tensor& tensor, int64_t dimension) { return tensor.size(dimension); }
JITOPS_LAZY int64_t stride(const Tensor& tensor, int64_t dimension) { return tensor.stride(dimension); }
inline bool is_floating_point(const Tensor& tensor) { return tensor.is_floating_point(); }
inline bool is_complex(const Tensor& tensor) { return tensor.is_complex(); }
inline bool is_signed(const Tensor& tensor) { return tensor.is_signed(); }

// Otherwise the dimension would be taken for `unbiased`.
JITOPS_LAZY Tensor var(const Tensor& tensor, int dimension) { return tensor.var(dimension); }
JITOPS_LAZY Tensor std(const Tensor& tensor, int dimension) { return tensor.std(dimension); }
JITOPS_LAZY std::tuple<Tensor, Tensor> var_mean(const Tensor& tensor, int dimension) {
  return at::var_mean(tensor, IntArrayRef{dimension});
}
JITOPS_LAZY std::tuple<Tensor, Tensor> std_mean(const Tensor& tensor, int dimension) {
  return at::std_mean(tensor, IntArrayRef{dimension});
}

JITOPS_LAZY ScalarType promoteTypes(ScalarType a, ScalarType b) { return a == b ? a : at::promote_types(a, b); }

JITOPS_LAZY MaybeOwned<Tensor> borrow_from_optional_tensor(const std::optional<Tensor>& tensor) {
  return MaybeOwned<Tensor>::owned(tensor.value_or(Tensor()));
}

JITOPS_LAZY Tensor scalar_to_tensor(const Scalar& number, Device device = kCPU) {
  return at::scalar_tensor(number, TensorOptions(device).dtype(number.type()));
}

// The sizes that two tensors broadcast to.
JITOPS_LAZY std::vector<int64_t> infer_size(IntArrayRef a, IntArrayRef b) {
  std::vector<int64_t> sizes(std::max(a.size(), b.size()));
  for (size_t back = 1; back <= sizes.size(); ++back) {
    const int64_t from_a = back <= a.size() ? a[a.size() - back] : 1;
    const int64_t from_b = back <= b.size() ? b[b.size() - back] : 1;
    TORCH_CHECK(from_a == from_b || from_a == 1 || from_b == 1, "The size of tensor a (", from_a,
                ") must match the size of tensor b (", from_b, ") at non-singleton dimension ", sizes.size() - back);
    sizes[sizes.size() - back] = from_a == 1 ? from_b : from_a;
  }
  return sizes;
}
JITOPS_LAZY DimVector infer_size_dimvector(IntArrayRef a, IntArrayRef b) { return infer_size(a, b); }

JITOPS_LAZY bool is_expandable_to(IntArrayRef sizes, IntArrayRef wanted) {
  const auto expands = [](int64_t size, int64_t target) { return size == 1 || size == target; };
  return sizes.size() <= wanted.size() && std::equal(sizes.rbegin(), sizes.rend(), wanted.rbegin(), expands);
}

JITOPS_LAZY MaybeOwned<Tensor> expand_size(const Tensor& tensor, IntArrayRef sizes, const char* /*caller*/ = nullptr) {
  return MaybeOwned<Tensor>::borrowed(tensor.sizes() == sizes ? tensor : tensor.expand(sizes));
}
JITOPS_LAZY MaybeOwned<Tensor> expand_inplace(const Tensor& model, const Tensor& tensor,
                                              const char* /*caller*/ = nullptr) {
  return expand_size(tensor, model.sizes());
}
template <class Expanded = MaybeOwned<Tensor>>
std::tuple<Expanded, Expanded> expand_outplace(const Tensor& a, const Tensor& b, const char* /*caller*/ = nullptr) {
  const std::vector<int64_t> sizes = infer_size(a.sizes(), b.sizes());
  return {expand_size(a, sizes), expand_size(b, sizes)};
}

namespace native {
JITOPS_LAZY bool canUse32BitIndexMath(const Tensor& tensor, int64_t limit = std::numeric_limits<int32_t>::max()) {
  if (tensor.numel() >= limit) return false;
  if (tensor.numel() == 0) return true;
  int64_t last = 0;
  for (int64_t axis = 0; axis < tensor.dim(); ++axis) last += (tensor.size(axis) - 1) * tensor.stride(axis);
  return last < limit;
}

// Whether the output's memory may have moved.
JITOPS_LAZY bool resize_output(const Tensor& output, IntArrayRef sizes) {
  if (output.sizes() == sizes) return false;
  output.resize_(sizes);
  return true;
}
}  // namespace native

}  // namespace at

// NOLINTEND(*-identifier-naming)
