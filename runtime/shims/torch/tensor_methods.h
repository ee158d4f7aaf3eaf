// The longer methods of at::Tensor, and the classes that they return.
#pragma once

#include "shims/torch/guards.h"
#include "shims/torch/indexing.h"

// NOLINTBEGIN(*-identifier-naming, *-use-nodiscard, *-unconventional-assign-operator): the names are torch's
namespace at {

// The memory behind a tensor and its views.
class Storage {
 public:
  explicit Storage(jitops::ext::Object object) : object_(std::move(object)) {}

  JITOPS_LAZY void* data() const {
    return reinterpret_cast<void*>(method<uintptr_t>("data_ptr"));  // NOLINT(*-no-int-to-ptr)
  }
  JITOPS_LAZY void* mutable_data() const { return data(); }
  JITOPS_LAZY size_t nbytes() const { return method<size_t>("nbytes"); }
  JITOPS_LAZY Device device() const { return jitops::ext::get_attribute<Device>(jitops::ext::pass(object_), "device"); }
  JITOPS_LAZY bool is_alias_of(const Storage& other) const { return object_.get() == other.object_.get(); }

  // For `storage().data_ptr().get()`.
  struct Pointer {
    void* get() const { return address; }
    void* address;
  };
  JITOPS_LAZY Pointer data_ptr() const { return {data()}; }

 private:
  template <class Result>
  Result method(const char* name) const {
    return jitops::ext::call_method<Result>(jitops::ext::pass(object_), name);
  }

  jitops::ext::Object object_;
};

// A tensor's gradient, for `x.mutable_grad() = y`.
class MutableGrad : public Tensor {
 public:
  JITOPS_LAZY explicit MutableGrad(Tensor owner) : Tensor(owner.grad()), owner_(std::move(owner)) {}
  JITOPS_LAZY MutableGrad& operator=(const Tensor& gradient) {
    jitops::ext::set_attribute(jitops::ext::pass(owner_), "grad", jitops::ext::pass(gradient));
    Tensor::operator=(gradient);
    return *this;
  }
  JITOPS_LAZY void reset() { *this = Tensor(); }

 private:
  Tensor owner_;
};

template <int>
MutableGrad Tensor::mutable_grad() const {
  return MutableGrad(*this);
}

template <int>
Storage Tensor::storage() const {
  TORCH_CHECK(has_storage(), "Cannot access storage of a Tensor that doesn't have storage");
  return Storage(method<jitops::ext::Object>("untyped_storage"));
}

template <int>
bool Tensor::is_alias_of(const Tensor& other) const {
  return storage().is_alias_of(other.storage());
}

template <int>
bool Tensor::is_contiguous(MemoryFormat format) const {
  if (format == MemoryFormat::Contiguous || format == MemoryFormat::Preserve) return is_contiguous();
  return has_storage() && dim() == jitops::ext::rank_of(format) && jitops::ext::is_dense_channels_last(jitops_facts());
}

template <int>
[[gnu::noinline]] MemoryFormat Tensor::suggest_memory_format(bool exact_match) const {
  if (!has_storage() || (dim() != 4 && dim() != 5)) return MemoryFormat::Contiguous;
  const MemoryFormat format = dim() == 4 ? MemoryFormat::ChannelsLast : MemoryFormat::ChannelsLast3d;
  const bool suits = jitops::ext::is_ordered_channels_last(jitops_facts()) && (!exact_match || is_contiguous(format));
  return suits ? format : MemoryFormat::Contiguous;
}

template <int>
[[gnu::noinline]] const jitops_ext_tensor& Tensor::facts_for_accessor(int64_t rank, bool has_32_bits) const {
  TORCH_CHECK(dim() == rank, "TensorAccessor expected ", rank, " dims but tensor has ", dim());
  TORCH_CHECK(!has_32_bits || numel() <= INT32_MAX,
              "numel needs to be smaller than int32_t max; otherwise, please use ", "packed_accessor64");
  return jitops_facts();
}

template <int>
[[gnu::noinline]] Tensor Tensor::contiguous(MemoryFormat format) const {
  if (is_contiguous(format)) return *this;
  JITOPS_CALLEE("aten::contiguous self memory_format");
  return callee.apply<Tensor>({pass(*this), pass(format)});
}

template <int>
[[gnu::noinline]] Tensor Tensor::to(TensorOptions options, bool non_blocking, bool copy,
                                    std::optional<MemoryFormat> format) const {
  TORCH_CHECK(!options.has_requires_grad(), "to(options) expects unset requires_grad flag, but got ",
              "options.requires_grad set as ", options.requires_grad());
  const TensorOptions wanted = this->options().merge_in(options).merge_memory_format(format);
  const Device target = jitops::ext::with_index(wanted.device());
  format = wanted.memory_format_opt();
  const bool same_format = !format || format == MemoryFormat::Preserve || format == suggest_memory_format();
  if (!copy && same_format && target == device() && wanted.dtype() == dtype() && wanted.layout() == layout())
    return *this;
  return to(wanted.scalar_type_opt(), wanted.layout_opt(), target, wanted.pinned_memory_opt(), non_blocking, copy,
            format);
}

}  // namespace at

namespace torch::autograd {

using Variable = at::Tensor;
using variable_list = std::vector<Variable>;
using tensor_list = std::vector<Variable>;

JITOPS_LAZY Variable make_variable(const Tensor& data, bool requires_grad = false,
                                   bool /*allow_metadata_change*/ = true) {
  return data.defined() ? data.detach().requires_grad_(requires_grad) : data;
}

inline Variable& as_variable_ref(Tensor& tensor) { return tensor; }
// NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter)
inline const Variable& as_variable_ref(const Tensor& tensor) { return tensor; }

}  // namespace torch::autograd
// NOLINTEND(*-identifier-naming, *-use-nodiscard, *-unconventional-assign-operator)
