#pragma once

#include <tuple>

#include "jitops/torch/arguments.hpp"
#include "jitops/torch/autograd.hpp"

namespace jitops {

// Returns the squared distances and the indices.
inline std::tuple<at::Tensor, at::Tensor> knn(const at::Tensor& queries, const at::Tensor& points, int64_t k) {
  static const detail::Operator op("knn");
  const auto outputs = detail::differentiable(op, {queries, points, k});
  return {outputs[0], outputs[1]};
}

}  // namespace jitops
