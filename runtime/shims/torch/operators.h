// Arithmetic, comparison and printing of tensors.
#pragma once

#include "shims/torch/factories.h"
#include "shims/torch/generated/functions.h"

namespace at {

// `reversed` computes `number symbol tensor`.
#define JITOPS_BINARY(symbol, name, reversed)                                                                    \
  JITOPS_LAZY Tensor operator symbol(const Tensor& tensor, const Tensor& other) { return tensor.name(other); }   \
  JITOPS_LAZY Tensor operator symbol(const Tensor& tensor, const Scalar& number) { return tensor.name(number); } \
  JITOPS_LAZY Tensor operator symbol(const Scalar& number, const Tensor& tensor) { return reversed; }
JITOPS_BINARY(+, add, tensor.add(number))
JITOPS_BINARY(-, sub, at::empty_like(tensor).fill_(number).sub_(tensor))
JITOPS_BINARY(*, mul, tensor.mul(number))
JITOPS_BINARY(/, div, at::empty_like(tensor).fill_(number).div_(tensor))
JITOPS_BINARY(%, remainder, at::empty_like(tensor).fill_(number).remainder_(tensor))
JITOPS_BINARY(&, bitwise_and, tensor.bitwise_and(number))
JITOPS_BINARY(|, bitwise_or, tensor.bitwise_or(number))
JITOPS_BINARY(^, bitwise_xor, tensor.bitwise_xor(number))
JITOPS_BINARY(<, lt, tensor.gt(number))
JITOPS_BINARY(<=, le, tensor.ge(number))
JITOPS_BINARY(>, gt, tensor.lt(number))
JITOPS_BINARY(>=, ge, tensor.le(number))
JITOPS_BINARY(==, eq, tensor.eq(number))
JITOPS_BINARY(!=, ne, tensor.ne(number))
#undef JITOPS_BINARY

// The elements appear as Python prints them.
JITOPS_LAZY [[gnu::noinline]] std::ostream& operator<<(std::ostream& stream, const Tensor& tensor) {
  if (!tensor.defined()) return stream << "[ Tensor (undefined) ]";
  stream << jitops::ext::call_method<std::string>(jitops::ext::pass(tensor), "__repr__") << "\n[ " << tensor.type()
         << '{';
  for (int64_t dimension = 0; dimension < tensor.dim(); ++dimension) {
    stream << (dimension == 0 ? "" : ",") << tensor.size(dimension);
  }
  return stream << "} ]";
}

JITOPS_LAZY void print(const Tensor& tensor, int64_t /*line_width*/ = 80) { std::cout << tensor; }

}  // namespace at
