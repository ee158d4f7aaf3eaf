// at::tensor and torch::tensor: tensors from numbers in C++.
#pragma once

#include "shims/torch/factories.h"

namespace jitops::ext {

// A new tensor that holds a copy of numbers in host memory.
JITOPS_LAZY [[gnu::noinline]] at::Tensor copy_numbers(const void* numbers, c10::ScalarType type, c10::IntArrayRef sizes,
                                                      const c10::TensorOptions& options) {
  at::Tensor staged = at::empty(sizes, type);
  if (staged.numel() != 0) std::memcpy(staged.data_ptr(), numbers, staged.nbytes());
  if (options.dtype() != type || !options.device().is_cpu() || options.pinned_memory()) {
    staged = at::empty(sizes, options.requires_grad(false)).copy_(staged);
  }
  return options.finish(staged);
}

}  // namespace jitops::ext

namespace at {

#define JITOPS_TENSOR_OF(T, Name)                                                                           \
  JITOPS_LAZY Tensor tensor(ArrayRef<T> values, const TensorOptions& options = k##Name) {                   \
    return jitops::ext::copy_numbers(values.data(), k##Name, static_cast<int64_t>(values.size()), options); \
  }                                                                                                         \
  JITOPS_LAZY Tensor tensor(std::initializer_list<T> values, const TensorOptions& options = k##Name) {      \
    return at::tensor(ArrayRef<T>(values), options);                                                        \
  }                                                                                                         \
  JITOPS_LAZY Tensor tensor(T value, const TensorOptions& options = k##Name) {                              \
    return at::tensor(ArrayRef<T>(value), options);                                                         \
  }
AT_FORALL_SCALAR_TYPES_AND3(Bool, Half, BFloat16, JITOPS_TENSOR_OF)
#undef JITOPS_TENSOR_OF

}  // namespace at

namespace jitops::ext {

// What torch::tensor takes: a number, a vector, or nested braces. Lazy, as JITOPS_LAZY functions are.
template <class Number = c10::Scalar>
class NestedNumbers {
 public:
  NestedNumbers() : sizes_{0} {}
  template <class T, c10::ScalarType kType = c10::CppTypeToScalarType<T>::value>
  NestedNumbers(T number) : numbers_{Number(number)}, type_(kType) {}
  template <class Items, class T = typename Items::value_type, class = typename Items::iterator>
  NestedNumbers(const Items& items)
      : sizes_{static_cast<int64_t>(items.size())}, type_(c10::CppTypeToScalarType<T>::value) {
    for (const T item : items) numbers_.emplace_back(item);
  }
  NestedNumbers(std::initializer_list<NestedNumbers> rows) : sizes_{static_cast<int64_t>(rows.size())} {
    if (rows.size() == 0) return;
    const NestedNumbers& first = *rows.begin();
    type_ = first.type_;
    sizes_.insert(sizes_.end(), first.sizes_.begin(), first.sizes_.end());
    for (const NestedNumbers& row : rows) {
      TORCH_CHECK(row.sizes_ == first.sizes_, "Expected all sub-lists to have sizes: ", first.sizes_,
                  ", but got a sub-list with sizes: ", row.sizes_);
      TORCH_CHECK(row.type_ == type_, "Expected all elements of the tensor to have the same scalar type: ", type_,
                  ", but got element of scalar type: ", row.type_);
      numbers_.insert(numbers_.end(), row.numbers_.begin(), row.numbers_.end());
    }
  }

  // Unless told otherwise, C++'s literals get the dtypes that Python's do.
  [[nodiscard]] at::Tensor make(c10::TensorOptions options) const {
    if (!options.has_dtype() && type_ != c10::kFloat && type_ != c10::kDouble) {
      options = options.dtype(type_ == c10::kInt ? c10::kLong : type_);
    }
    if (c10::isComplexType(type_)) return make_from<c10::complex<double>>(options);
    if (type_ == c10::kUInt64) return make_from<uint64_t>(options);
    return c10::isFloatingType(type_) ? make_from<double>(options) : make_from<int64_t>(options);
  }

 private:
  template <class T>
  [[nodiscard]] at::Tensor make_from(const c10::TensorOptions& options) const {
    std::vector<T> wide(numbers_.size());
    for (size_t index = 0; index < wide.size(); ++index) wide[index] = numbers_[index].template to<T>();
    return copy_numbers(wide.data(), c10::CppTypeToScalarType<T>::value, sizes_, options);
  }

  std::vector<Number> numbers_;
  std::vector<int64_t> sizes_;
  c10::ScalarType type_ = c10::kFloat;
};

}  // namespace jitops::ext

namespace torch {

template <class Number = Scalar>
Tensor tensor(const jitops::ext::NestedNumbers<std::enable_if_t<true, Number>>& numbers,
              const TensorOptions& options = {}) {
  return numbers.make(options);
}

}  // namespace torch
