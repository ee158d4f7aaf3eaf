#pragma once

#include "jitops/torch/arguments.hpp"
#include "jitops/torch/autograd.hpp"

namespace jitops {

inline at::Tensor furthest_point_sample(const at::Tensor& points, int64_t count) {
  static const detail::Operator op("furthest_point_sample");
  return detail::call(op, {points, count})[0];
}

}  // namespace jitops
