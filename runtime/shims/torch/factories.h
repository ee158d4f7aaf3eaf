// The factories that are not generated: those called most, and from_blob.
#pragma once

#include "shims/torch/tensor_methods.h"

namespace jitops::ext {

enum class Contents : uint8_t { kAnything, kZeros };

// The runtime makes plain tensors itself, at a fraction of an operator's cost.
inline bool is_plain(const c10::TensorOptions& options) {
  constexpr auto kContiguous = static_cast<int64_t>(c10::MemoryFormat::Contiguous);
  return options.layout() == c10::kStrided && !options.pinned_memory() &&
         (!options.has_memory_format() || options.memory_format_argument().as.integer == kContiguous) &&
         (options.device().is_cuda() || options.device().is_cpu());
}

// `model` is null, or the tensor whose strides the new one follows.
JITOPS_LAZY [[gnu::noinline]] at::Tensor allocate(Contents contents, c10::IntArrayRef sizes,
                                                  const c10::TensorOptions& options,
                                                  const at::Tensor* model = nullptr) {
  static Function plain[] = {Function("empty"), Function("zeros")};
  static Function like[] = {Function("aten::empty_like self dtype layout device pin_memory memory_format"),
                            Function("aten::zeros_like self dtype layout device pin_memory memory_format")};
  static Function any[] = {Function("aten::empty.memory_format size dtype layout device pin_memory memory_format"),
                           Function("aten::zeros size dtype layout device pin_memory")};
  const int which = static_cast<int>(contents);
  const Value dtype = pass(options.dtype().toScalarType());
  const Value device = pass(options.device());
  if (is_plain(options) && (model == nullptr || (model->has_storage() && has_default_strides(model->jitops_facts())))) {
    return options.finish(plain[which].apply<at::Tensor>({pass(sizes), dtype, device}));
  }
  const Value layout = options.layout_argument();
  const Value pinned = options.pin_memory_argument();
  if (model == nullptr && contents == Contents::kZeros) {
    return options.finish(any[which].apply<at::Tensor>({pass(sizes), dtype, layout, device, pinned}));
  }
  const Value first = model == nullptr ? pass(sizes) : pass(*model);
  Function& general = (model == nullptr ? any : like)[which];
  return options.finish(
      general.apply<at::Tensor>({first, dtype, layout, device, pinned, options.memory_format_argument()}));
}

JITOPS_LAZY [[gnu::noinline]] at::Tensor allocate_like(Contents contents, const at::Tensor& model,
                                                       const c10::TensorOptions& changes) {
  return allocate(contents, model.sizes(), model.options().merge_in(changes), &model);
}

}  // namespace jitops::ext

// NOLINTBEGIN(*-identifier-naming): the names are torch's
namespace at {

JITOPS_LAZY Tensor empty(IntArrayRef sizes, TensorOptions options = {},
                         std::optional<MemoryFormat> format = std::nullopt) {
  return jitops::ext::allocate(jitops::ext::Contents::kAnything, sizes, options.merge_memory_format(format));
}

JITOPS_LAZY Tensor zeros(IntArrayRef sizes, TensorOptions options = {}) {
  return jitops::ext::allocate(jitops::ext::Contents::kZeros, sizes, options);
}

JITOPS_LAZY Tensor empty_like(const Tensor& model, TensorOptions options = {},
                              std::optional<MemoryFormat> format = std::nullopt) {
  return jitops::ext::allocate_like(jitops::ext::Contents::kAnything, model, options.merge_memory_format(format));
}

JITOPS_LAZY Tensor zeros_like(const Tensor& model, TensorOptions options = {},
                              std::optional<MemoryFormat> format = std::nullopt) {
  return jitops::ext::allocate_like(jitops::ext::Contents::kZeros, model, options.merge_memory_format(format));
}

template <int>
[[gnu::noinline]] Tensor Tensor::new_empty(IntArrayRef sizes, TensorOptions options) const {
  return at::empty(sizes, this->options().merge_in(options));
}

template <int>
[[gnu::noinline]] Tensor Tensor::new_zeros(IntArrayRef sizes, TensorOptions options) const {
  return at::zeros(sizes, this->options().merge_in(options));
}

using Deleter = std::function<void(void*)>;

JITOPS_LAZY [[gnu::noinline]] Tensor from_blob(void* data, IntArrayRef sizes, IntArrayRef strides,
                                               const Deleter& deleter, const TensorOptions& options = {}) {
  struct Owner {
    static void release(void* context) {
      const std::unique_ptr<Owner> owner(static_cast<Owner*>(context));
      owner->deleter(owner->data);
    }
    Deleter deleter;
    void* data;
  };
  TORCH_CHECK(sizes.size() == strides.size(), "dimensionality of sizes (", sizes.size(),
              ") must match dimensionality of strides (", strides.size(), ")");
  TORCH_CHECK(options.layout() == kStrided, "from_blob makes only strided tensors, but got ", options.layout());
  Device device = options.device();
  int memory_type = 0;
  int index = -1;
  if (device == kCUDA && jitops::ext::table().gpu->locate(data, &memory_type, &index) == 0 && index >= 0) {
    device.set_index(static_cast<DeviceIndex>(index));
  }
  JITOPS_CALLEE("wrap_memory");
  const auto address = [](auto* pointer) { return pass(reinterpret_cast<int64_t>(pointer)); };
  const auto dtype = pass(options.dtype().toScalarType());
  return options.finish(callee.apply<Tensor>(
      {address(data), pass(sizes), pass(strides), dtype, pass(jitops::ext::with_index(device)),
       address(deleter ? Owner::release : nullptr), address(deleter ? new Owner{deleter, data} : nullptr)}));
}

JITOPS_LAZY Tensor from_blob(void* data, IntArrayRef sizes, IntArrayRef strides, const TensorOptions& options = {}) {
  return at::from_blob(data, sizes, strides, Deleter(), options);
}

JITOPS_LAZY Tensor from_blob(void* data, IntArrayRef sizes, const Deleter& deleter, const TensorOptions& options = {}) {
  DimVector strides = contiguous_strides(sizes);
  const MemoryFormat format = options.memory_format_opt().value_or(MemoryFormat::Contiguous);
  if (format == MemoryFormat::ChannelsLast || format == MemoryFormat::ChannelsLast3d) {
    const int rank = jitops::ext::rank_of(format);
    TORCH_CHECK(sizes.size() == static_cast<size_t>(rank), "required rank ", rank, " tensor to use ", format,
                " format");
    int64_t stride = 1;
    for (int step = 0; step < rank; ++step) {
      const int dimension = jitops::ext::channels_last_dimension(step, rank);
      strides[dimension] = std::exchange(stride, stride * sizes[dimension]);
    }
  }
  return at::from_blob(data, sizes, strides, deleter, options);
}

JITOPS_LAZY Tensor from_blob(void* data, IntArrayRef sizes, const TensorOptions& options = {}) {
  return at::from_blob(data, sizes, Deleter(), options);
}

}  // namespace at

// NOLINTEND(*-identifier-naming)
