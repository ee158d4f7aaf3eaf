#include "authoring/leading_dimensions.hpp"

#include "authoring/contiguous_copy.cuh"
#include "dispatch/kernel_arguments.hpp"

namespace jitops::authoring {
namespace {

using kernels::ContiguousCopy;
static_assert(ContiguousCopy::kMaxRank == kMaxRank);

constinit Kernel contiguous_copy{"authoring/contiguous_copy.cuh", "ContiguousCopy"};

// Empty unless each leading dimension steps over exactly those that follow it.
std::optional<Tensor> merged_view(const Parameter& parameter, const Tensor& tensor) {
  Tensor view = tensor;
  view.rank = static_cast<int>(parameter.sizes.size());
  const int leading = tensor.rank + 1 - view.rank;
  std::copy_n(tensor.sizes.begin() + leading, view.rank - 1, view.sizes.begin() + 1);
  std::copy_n(tensor.strides.begin() + leading, view.rank - 1, view.strides.begin() + 1);
  int64_t& size = view.sizes[0] = 1;
  int64_t& stride = view.strides[0] = 0;
  for (int dimension = leading - 1; dimension >= 0; --dimension) {
    if (tensor.sizes[dimension] == 1) continue;
    if (size == 1) stride = tensor.strides[dimension];
    if (tensor.elements() > 0 && tensor.strides[dimension] != stride * size) return std::nullopt;
    size *= tensor.sizes[dimension];
  }
  return view;
}

Tensor copy_of(const Call& call, const Tensor& tensor) {
  Tensor copy = tensor;
  copy.lay_out(Layout::contiguous);
  copy.data = call.workspaces(copy.bytes())[0];
  ContiguousCopy::Params params{
      .source = tensor.data, .copy = copy.data, .element_bytes = info(tensor.dtype).bytes, .rank = tensor.rank};
  std::ranges::copy(tensor.sizes, params.size);
  std::ranges::copy(tensor.strides, params.stride);
  run_loop<ContiguousCopy>(call, contiguous_copy(), params, tensor.elements(), 2);
  return copy;
}

}  // namespace

Tensor merged_input(const Call& call, const Parameter& parameter, const Tensor& tensor) {
  const std::optional<Tensor> view = merged_view(parameter, tensor);
  return view ? *view : merged_output(parameter, copy_of(call, tensor));
}

Tensor merged_output(const Parameter& parameter, const Tensor& tensor) {
  const std::optional<Tensor> view = merged_view(parameter, tensor);
  if (!view) fail(ErrorKind::value, parameter.name, " must be contiguous in its leading dimensions");
  return *view;
}

Variant copy_variant() { return contiguous_copy(); }

}  // namespace jitops::authoring
