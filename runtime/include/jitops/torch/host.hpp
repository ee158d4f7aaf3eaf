// What libtorch lends to a call: its allocator, stream, threads and matrix product.
#pragma once

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/bmm.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/empty_strided.h>
#include <ATen/ops/from_blob.h>
#include <dlfcn.h>

#include <array>
#include <exception>
#include <utility>
#include <vector>

#include "jitops/jitops.h"

namespace jitops::detail {

using Tensors = std::vector<at::Tensor>;

inline constexpr std::array<std::pair<at::ScalarType, jitops_dtype>, 10> kDtypes{{
    {at::kFloat, {JITOPS_FLOAT, 32, 1}},
    {at::kHalf, {JITOPS_FLOAT, 16, 1}},
    {at::kBFloat16, {JITOPS_BFLOAT, 16, 1}},
    {at::kDouble, {JITOPS_FLOAT, 64, 1}},
    {at::kLong, {JITOPS_INT, 64, 1}},
    {at::kInt, {JITOPS_INT, 32, 1}},
    {at::kShort, {JITOPS_INT, 16, 1}},
    {at::kChar, {JITOPS_INT, 8, 1}},
    {at::kByte, {JITOPS_UINT, 8, 1}},
    {at::kBool, {JITOPS_BOOL, 8, 1}},
}};

inline at::Device torch_device(jitops_device device) {
  return device.type == JITOPS_CUDA ? at::Device(at::kCUDA, static_cast<at::DeviceIndex>(device.index)) : at::kCPU;
}

inline at::TensorOptions options_of(const jitops_tensor& tensor) {
  for (const auto& [type, numbers] : kDtypes) {
    if (numbers.code == tensor.dtype.code && numbers.bits == tensor.dtype.bits) {
      return at::TensorOptions(type).device(torch_device(tensor.device));
    }
  }
  C10_THROW_ERROR(TypeError, "jitops: a result has a dtype that these headers lack; compile with the library's own");
}

inline at::IntArrayRef shape_of(const jitops_tensor& tensor) { return {tensor.shape, tensor.shape + tensor.ndim}; }
inline at::IntArrayRef strides_of(const jitops_tensor& tensor) {
  return {tensor.strides, tensor.strides + tensor.ndim};
}

inline at::Tensor borrow(const jitops_tensor& tensor) {
  return at::for_blob(tensor.data, shape_of(tensor))
      .strides(strides_of(tensor))
      .options(options_of(tensor))
      .target_device(torch_device(tensor.device))
      .make_tensor();
}

// Found by name, so that one build serves with a CPU-only libtorch too, and needs neither CUDA's headers nor c10_cuda.
inline void* current_stream(int32_t device) {
  static const auto ask = [] {
    void* library = ::dlopen("libtorch_cuda.so", RTLD_LAZY | RTLD_NOLOAD);
    void* function = ::dlsym(library != nullptr ? library : RTLD_DEFAULT, "aoti_torch_get_current_cuda_stream");
    return reinterpret_cast<int32_t (*)(int32_t, void**)>(function);
  }();
  TORCH_CHECK(ask != nullptr, "jitops: libtorch_cuda.so is not loaded; link a static libtorch with -rdynamic");
  void* stream = nullptr;
  TORCH_CHECK(ask(device, &stream) == 0, "jitops: libtorch has no current stream for cuda:", device);
  return stream;
}

// An exception in a callback, such as torch's own for lack of memory, waits here until the runtime has returned.
class Host {
 public:
  explicit Host(jitops_device device) : device_(device) {}

  jitops_status call(const jitops_op* op, const std::vector<jitops_value>& values, bool deterministic) {
    jitops_host host{};
    host.size = sizeof host;
    host.context = this;
    host.flags = deterministic ? JITOPS_DETERMINISTIC : 0;
    if (device_.type == JITOPS_CUDA) {
      host.stream = current_stream(device_.index);
    } else {
      host.threads = at::get_num_threads();
    }
    host.allocate_output = allocate_output;
    host.shrink_output = shrink_output;
    host.allocate_workspace = allocate_workspace;
    host.multiply = multiply;
    const jitops_status status = jitops_call(op, values.data(), values.size(), nullptr, &host);
    if (error_) std::rethrow_exception(error_);
    return status;
  }

  Tensors take_outputs() { return std::move(outputs_); }

 private:
  template <class Body>
  static bool succeeds(void* context, const Body& body) noexcept {
    Host& self = *static_cast<Host*>(context);
    try {
      body(self);
    } catch (...) {
      self.error_ = std::current_exception();
    }
    return !self.error_;
  }

  static void* allocate_output(void* context, size_t index, const jitops_tensor* wanted) {
    void* data = nullptr;
    succeeds(context, [&](Host& self) {
      if (index >= self.outputs_.size()) self.outputs_.resize(index + 1);
      self.outputs_[index] = at::empty_strided(shape_of(*wanted), strides_of(*wanted), options_of(*wanted));
      data = self.outputs_[index].data_ptr();
    });
    return data;
  }

  // In place, since a result that is a view could not be resized or detached in place.
  static void shrink_output(void* context, size_t index, int64_t rows) {
    succeeds(context, [&](Host& self) {
      std::vector<int64_t> shape = self.outputs_[index].sizes().vec();
      shape[0] = rows;
      self.outputs_[index].resize_(shape);
    });
  }

  static void* allocate_workspace(void* context, size_t bytes, jitops_device device) {
    void* data = nullptr;
    succeeds(context, [&](Host& self) {
      const auto options = at::TensorOptions(at::kByte).device(torch_device(device));
      data = self.workspaces_.emplace_back(at::empty({static_cast<int64_t>(bytes)}, options)).data_ptr();
    });
    return data;
  }

  // Autocast leaves products alone that are in place or have `out`.
  static jitops_status multiply(void* context, const jitops_tensor* a, const jitops_tensor* b,
                                const jitops_tensor* product, int accumulate) {
    const bool done = succeeds(context, [&](Host&) {
      at::Tensor result = borrow(*product);
      if (accumulate != 0) {
        result.baddbmm_(borrow(*a), borrow(*b));
      } else {
        at::bmm_out(result, borrow(*a), borrow(*b));
      }
    });
    return done ? JITOPS_OK : JITOPS_DEVICE_ERROR;
  }

  jitops_device device_;
  Tensors outputs_;
  Tensors workspaces_;
  std::exception_ptr error_;
};

}  // namespace jitops::detail
