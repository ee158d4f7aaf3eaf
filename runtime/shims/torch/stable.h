// The spellings of torch's stable ABI. Every module here is as stable, so they are only other names.
#pragma once

#include "shims/torch/factories.h"
#include "shims/torch/generated/functions.h"
#include "shims/torch/guards.h"
#include "shims/torch/library.h"
#include "shims/torch/parallel.h"
#include "shims/torch/tensor_methods.h"

// NOLINTBEGIN(*-identifier-naming, *-use-nodiscard): the names are torch's
using AOTITorchError = int32_t;
inline constexpr AOTITorchError AOTI_TORCH_SUCCESS = 0, AOTI_TORCH_FAILURE = 1;

inline AOTITorchError aoti_torch_get_current_cuda_stream(int32_t device, void** stream) {
  return jitops::ext::table().gpu->current_stream(device, stream) == 0 ? AOTI_TORCH_SUCCESS : AOTI_TORCH_FAILURE;
}

namespace torch::headeronly {
using c10::BFloat16, c10::DeviceType, c10::Half, c10::Layout, c10::MemoryFormat, c10::ScalarType, c10::toString;
using c10::kCPU, c10::kCUDA;
template <class T>
using HeaderOnlyArrayRef = c10::ArrayRef<T>;
using IntHeaderOnlyArrayRef = c10::IntArrayRef;
}  // namespace torch::headeronly

namespace torch::stable {

using at::get_num_threads, at::parallel_for, c10::Device, c10::DeviceType, c10::ScalarType;
using DeviceIndex = int32_t;

class Tensor : public at::Tensor {
 public:
  Tensor() = default;
  Tensor(at::Tensor tensor) : at::Tensor(std::move(tensor)) {}

  JITOPS_LAZY DeviceIndex get_device_index() const { return get_device(); }
};

// Those that are methods of at::Tensor.
#define JITOPS_STABLE(name, parameters, ...) \
  JITOPS_LAZY Tensor name parameters { return self.name(__VA_ARGS__); }
JITOPS_STABLE(amax, (const Tensor& self, IntArrayRef dims, bool keepdim = false), dims, keepdim)
JITOPS_STABLE(bitwise_and, (const Tensor& self, const Tensor& other), other)
JITOPS_STABLE(bitwise_left_shift, (const Tensor& self, const Tensor& other), other)
JITOPS_STABLE(bitwise_or, (const Tensor& self, const Tensor& other), other)
JITOPS_STABLE(bitwise_right_shift, (const Tensor& self, const Tensor& other), other)
JITOPS_STABLE(clone, (const Tensor& self))
JITOPS_STABLE(contiguous, (const Tensor& self, MemoryFormat format = MemoryFormat::Contiguous), format)
JITOPS_STABLE(copy_, (Tensor & self, const Tensor& from, std::optional<bool> async = {}), from, async.value_or(false))
JITOPS_STABLE(fill_, (const Tensor& self, double value), value)
JITOPS_STABLE(flatten, (const Tensor& self, int64_t first = 0, int64_t last = -1), first, last)
JITOPS_STABLE(floor_divide, (const Tensor& self, const Tensor& other), other)
JITOPS_STABLE(index_select, (const Tensor& self, int64_t dim, const Tensor& index), dim, index)
JITOPS_STABLE(matmul, (const Tensor& self, const Tensor& other), other)
JITOPS_STABLE(narrow, (const Tensor& self, int64_t dim, int64_t start, int64_t length), dim, start, length)
JITOPS_STABLE(permute, (const Tensor& self, IntArrayRef dims), dims)
JITOPS_STABLE(reshape, (const Tensor& self, IntArrayRef shape), shape)
JITOPS_STABLE(select, (const Tensor& self, int64_t dim, int64_t index), dim, index)
JITOPS_STABLE(squeeze, (const Tensor& self, int64_t dim), dim)
JITOPS_STABLE(subtract, (const Tensor& self, const Tensor& other, double alpha = 1), other, alpha)
JITOPS_STABLE(transpose, (const Tensor& self, int64_t first, int64_t second), first, second)
JITOPS_STABLE(unsqueeze, (const Tensor& self, int64_t dim), dim)
JITOPS_STABLE(view, (const Tensor& self, IntArrayRef shape), shape)
JITOPS_STABLE(view, (const Tensor& self, ScalarType type), type)
JITOPS_STABLE(zero_, (Tensor & self))
JITOPS_STABLE(to, (const Tensor& self, Device device, bool async = false, bool copy = false), device,
              self.scalar_type(), async, copy)
JITOPS_STABLE(to, (const Tensor& self, ScalarType type), type)
JITOPS_STABLE(sum,
              (const Tensor& self, OptionalIntArrayRef dims = {}, bool keepdim = false,
               std::optional<ScalarType> type = {}),
              dims, keepdim, type)
#undef JITOPS_STABLE

// What each factory takes after its size.
#define JITOPS_OPTIONS                                                                                       \
  std::optional<ScalarType> type = {}, std::optional<Layout> layout = {}, std::optional<Device> device = {}, \
                            std::optional<bool> pinned = {}
#define JITOPS_WITH_OPTIONS(defaults) \
  (defaults).merge_in(TensorOptions().dtype(type).layout(layout).device(device).pinned_memory(pinned))
JITOPS_LAZY Tensor empty(IntArrayRef size, JITOPS_OPTIONS, std::optional<MemoryFormat> format = {}) {
  return at::empty(size, JITOPS_WITH_OPTIONS(TensorOptions()), format);
}
JITOPS_LAZY Tensor full(IntArrayRef size, double value, JITOPS_OPTIONS) {
  return at::full(size, value, JITOPS_WITH_OPTIONS(TensorOptions()));
}
JITOPS_LAZY Tensor new_empty(const Tensor& self, IntArrayRef size, JITOPS_OPTIONS) {
  return at::empty(size, JITOPS_WITH_OPTIONS(self.options()));
}
JITOPS_LAZY Tensor new_zeros(const Tensor& self, IntArrayRef size, JITOPS_OPTIONS) {
  return at::zeros(size, JITOPS_WITH_OPTIONS(self.options()));
}
#undef JITOPS_OPTIONS
#undef JITOPS_WITH_OPTIONS

JITOPS_LAZY Tensor empty_like(const Tensor& self) { return at::empty_like(self); }
JITOPS_LAZY Tensor pad(const Tensor& self, IntArrayRef pad, const std::string& mode = "constant", double value = 0) {
  return at::pad(self, pad, mode, value);
}

namespace accelerator {
using DeviceIndex = int32_t;

class DeviceGuard {
 public:
  explicit DeviceGuard(DeviceIndex index) : guard_(Device(kCUDA, static_cast<c10::DeviceIndex>(index))) {}

 private:
  c10::DeviceGuard guard_;
};
}  // namespace accelerator

}  // namespace torch::stable
// NOLINTEND(*-identifier-naming, *-use-nodiscard)

template <>
struct jitops::ext::Convert<torch::stable::Tensor> : Convert<at::Tensor> {
  static torch::stable::Tensor from(const Value& value) { return Convert<at::Tensor>::from(value); }
};

#define STABLE_TORCH_LIBRARY TORCH_LIBRARY
#define STABLE_TORCH_LIBRARY_FRAGMENT TORCH_LIBRARY_FRAGMENT
#define STABLE_TORCH_LIBRARY_IMPL TORCH_LIBRARY_IMPL
#define TORCH_BOX(function) function
#define TORCH_ERROR_CODE_CHECK(call) TORCH_CHECK((call) == AOTI_TORCH_SUCCESS, #call " API call failed")
#define STABLE_TORCH_ERROR_CODE_CHECK TORCH_ERROR_CODE_CHECK
