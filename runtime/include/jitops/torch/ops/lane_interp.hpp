#pragma once

#include "jitops/torch/arguments.hpp"
#include "jitops/torch/autograd.hpp"

namespace jitops {

inline at::Tensor lane_interp(const at::Tensor& points, const at::Tensor& locations, int64_t direction) {
  static const detail::Operator op("lane_interp");
  return detail::call(op, {points, locations, direction})[0];
}

}  // namespace jitops
