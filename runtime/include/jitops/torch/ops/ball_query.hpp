#pragma once

#include "jitops/torch/arguments.hpp"
#include "jitops/torch/autograd.hpp"

namespace jitops {

inline at::Tensor ball_query(const at::Tensor& queries, const at::Tensor& points, int64_t k, double radius,
                             double min_radius = 0) {
  static const detail::Operator op("ball_query");
  return detail::call(op, {queries, points, k, radius, min_radius})[0];
}

}  // namespace jitops
