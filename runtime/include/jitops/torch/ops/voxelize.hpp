#pragma once

#include <algorithm>
#include <tuple>

#include "jitops/torch/arguments.hpp"
#include "jitops/torch/autograd.hpp"

namespace jitops {

// Returns the voxels, their cells as (z, y, x), and how many points each holds.
inline std::tuple<at::Tensor, at::Tensor, at::Tensor> voxelize(const at::Tensor& points,
                                                               at::ArrayRef<double> voxel_size,
                                                               at::ArrayRef<double> point_range, int64_t max_points,
                                                               int64_t max_voxels) {
  static const detail::Operator op("voxelize");
  TORCH_CHECK_VALUE(voxel_size.size() == 3, op.name, ": voxel_size must have 3 numbers, got ", voxel_size.size());
  TORCH_CHECK_VALUE(point_range.size() == 6, op.name, ": point_range must have 6 numbers, got ", point_range.size());
  // Room is taken for so many voxels, and no cloud fills more than it has points.
  const int64_t room = points.dim() == 2 ? std::min(max_voxels, points.size(0)) : max_voxels;
  const auto outputs = detail::call(
      op, {points, voxel_size.vec(), point_range.slice(0, 3).vec(), point_range.slice(3).vec(), max_points, room});
  return {outputs[0], outputs[1], outputs[2]};
}

}  // namespace jitops
