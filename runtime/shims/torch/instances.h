// The templates that nearly every file uses. They are compiled once, optimised, in shims/support, and every module
// links that. A file is then quick to compile, and its calls stay fast although it is not optimised itself.
#pragma once

#include "shims/python/module.h"
#include "shims/torch/dispatch.h"
#include "shims/torch/factories.h"

#ifndef JITOPS_INSTANCE
#define JITOPS_INSTANCE extern template
#endif

// NOLINTBEGIN(*-std-namespace-modification)
JITOPS_INSTANCE class std::vector<at::Tensor>;
JITOPS_INSTANCE class std::vector<int64_t>;
// NOLINTEND(*-std-namespace-modification)

namespace jitops::ext {

JITOPS_INSTANCE std::string join<>(Pieces);
JITOPS_INSTANCE void throw_error<>(Pieces);
JITOPS_INSTANCE void fail_check<c10::Error>(const char*, Pieces);
JITOPS_INSTANCE void fail_assertion<>(const char*, const char*, int, Pieces);
JITOPS_INSTANCE void fail_dispatch<>(Piece, c10::ScalarType);
JITOPS_INSTANCE at::Tensor allocate<>(Contents, c10::IntArrayRef, const c10::TensorOptions&, const at::Tensor*);
JITOPS_INSTANCE at::Tensor allocate_like<>(Contents, const at::Tensor&, const c10::TensorOptions&);

JITOPS_INSTANCE void Function::apply<void>(std::initializer_list<Value>);
JITOPS_INSTANCE at::Tensor Function::apply<at::Tensor>(std::initializer_list<Value>);
JITOPS_INSTANCE at::Scalar Function::apply<at::Scalar>(std::initializer_list<Value>);
JITOPS_INSTANCE std::tuple<at::Tensor, at::Tensor> Function::apply<std::tuple<at::Tensor, at::Tensor>>(
    std::initializer_list<Value>);

JITOPS_INSTANCE struct ConvertList<std::vector<at::Tensor>>;
JITOPS_INSTANCE void finish(jitops_ext_call*, const std::nullptr_t&);
JITOPS_INSTANCE void finish(jitops_ext_call*, const int&);
JITOPS_INSTANCE void finish(jitops_ext_call*, const at::Tensor&);
JITOPS_INSTANCE void finish(jitops_ext_call*, const std::vector<at::Tensor>&);
JITOPS_INSTANCE void finish(jitops_ext_call*, const std::tuple<at::Tensor, at::Tensor>&);

}  // namespace jitops::ext

namespace at {

JITOPS_INSTANCE IntArrayRef Tensor::sizes<>() const;
JITOPS_INSTANCE IntArrayRef Tensor::strides<>() const;
JITOPS_INSTANCE int64_t Tensor::size<>(int64_t) const;
JITOPS_INSTANCE int64_t Tensor::stride<>(int64_t) const;
JITOPS_INSTANCE Device Tensor::device<>() const;
JITOPS_INSTANCE TensorOptions Tensor::options<>() const;
JITOPS_INSTANCE Type& Tensor::type<>() const;
JITOPS_INSTANCE void* Tensor::data_of_type<>(ScalarType) const;
JITOPS_INSTANCE const jitops_ext_tensor& Tensor::facts_for_accessor<>(int64_t, bool) const;
JITOPS_INSTANCE Tensor Tensor::contiguous<>(MemoryFormat) const;
JITOPS_INSTANCE Tensor Tensor::to<>(TensorOptions, bool, bool, std::optional<MemoryFormat>) const;
JITOPS_INSTANCE Tensor Tensor::new_empty<>(IntArrayRef, TensorOptions) const;
JITOPS_INSTANCE Tensor Tensor::new_zeros<>(IntArrayRef, TensorOptions) const;

JITOPS_INSTANCE Tensor empty<>(IntArrayRef, TensorOptions, std::optional<MemoryFormat>);
JITOPS_INSTANCE Tensor empty_like<>(const Tensor&, TensorOptions, std::optional<MemoryFormat>);
JITOPS_INSTANCE Tensor zeros_like<>(const Tensor&, TensorOptions, std::optional<MemoryFormat>);

}  // namespace at
