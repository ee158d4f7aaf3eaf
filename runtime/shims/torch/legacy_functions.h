// Spellings that torch has since removed.
#pragma once

#include "shims/torch/operators.h"

// NOLINTBEGIN(*-identifier-naming): the names are torch's
namespace at {

// In 0.4 a factory took the type first.
#define JITOPS_TYPE_FIRST(name) \
  JITOPS_LAZY Tensor name(const Type& type, IntArrayRef sizes) { return at::name(sizes, type); }
JITOPS_TYPE_FIRST(empty)
JITOPS_TYPE_FIRST(zeros)
JITOPS_TYPE_FIRST(ones)
JITOPS_TYPE_FIRST(rand)
JITOPS_TYPE_FIRST(randn)
#undef JITOPS_TYPE_FIRST

JITOPS_LAZY Tensor full(const Type& type, IntArrayRef sizes, const Scalar& value) {
  return at::full(sizes, value, type);
}
JITOPS_LAZY Tensor eye(const Type& type, int64_t rows, int64_t columns = -1) {
  return at::eye(rows, columns < 0 ? rows : columns, type);
}
JITOPS_LAZY Tensor randperm(const Type& type, int64_t count) { return at::randperm(count, type); }
JITOPS_LAZY Tensor arange(const Type& type, const Scalar& end) { return at::arange(end, type); }
JITOPS_LAZY Tensor arange(const Type& type, const Scalar& start, const Scalar& end, const Scalar& step = 1) {
  return at::arange(start, end, step, type);
}

#define JITOPS_TYPE_METHOD(signature, ...) \
  template <int>                           \
  Tensor Type::signature const {           \
    return __VA_ARGS__;                    \
  }
JITOPS_TYPE_METHOD(tensor(), at::empty({0}, *this))
JITOPS_TYPE_METHOD(tensor(IntArrayRef sizes), at::empty(sizes, *this))
JITOPS_TYPE_METHOD(tensor(IntArrayRef sizes, IntArrayRef strides), at::empty_strided(sizes, strides, *this))
JITOPS_TYPE_METHOD(zeros(IntArrayRef sizes), at::zeros(sizes, *this))
JITOPS_TYPE_METHOD(ones(IntArrayRef sizes), at::ones(sizes, *this))
JITOPS_TYPE_METHOD(rand(IntArrayRef sizes), at::rand(sizes, *this))
JITOPS_TYPE_METHOD(randn(IntArrayRef sizes), at::randn(sizes, *this))
JITOPS_TYPE_METHOD(scalarTensor(const Scalar& value), at::scalar_tensor(value, *this))
JITOPS_TYPE_METHOD(tensorFromBlob(void* data, IntArrayRef sizes), at::from_blob(data, sizes, options()))
JITOPS_TYPE_METHOD(tensorFromBlob(void* data, IntArrayRef sizes, IntArrayRef strides),
                   at::from_blob(data, sizes, strides, options()))
JITOPS_TYPE_METHOD(copy(const Tensor& source, bool non_blocking), source.to(options(), non_blocking, true))
#undef JITOPS_TYPE_METHOD

#define JITOPS_CAST(T, Name)                                                         \
  JITOPS_LAZY Tensor _cast_##Name(const Tensor& tensor, bool non_blocking = false) { \
    return tensor.to(k##Name, non_blocking);                                         \
  }
AT_FORALL_SCALAR_TYPES_AND(Half, JITOPS_CAST)
#undef JITOPS_CAST

JITOPS_LAZY Tensor max_values(const Tensor& tensor, IntArrayRef dimensions, bool keep = false) {
  return tensor.amax(dimensions, keep);
}
JITOPS_LAZY Tensor min_values(const Tensor& tensor, IntArrayRef dimensions, bool keep = false) {
  return tensor.amin(dimensions, keep);
}

}  // namespace at
// NOLINTEND(*-identifier-naming)
