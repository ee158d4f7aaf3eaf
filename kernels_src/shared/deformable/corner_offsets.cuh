#pragma once

#include "shared/deformable/sample.cuh"

namespace jitops::kernels::deformable {

// Where a sample's corners are, in two words, for passing between lanes. `stride` is that of pixels.
struct alignas(8) CornerOffsets {
  uint32 first;  // the offset of corner 0, wrapped around if that is outside the map
  uint32 shape;  // the map's width, above a bit for each corner that is inside

  static CornerOffsets of(const Sample<float, int>& sample, uint32 stride) {
    uint32 shape = static_cast<uint32>(sample.plane.width) << kCorners;
#pragma unroll
    for (int corner = 0; corner < kCorners; ++corner) shape |= sample.has(corner) ? 1U << corner : 0;
    return {static_cast<uint32>(sample.pixel(0)) * stride, shape};
  }

  // For the forward pass. An invalid plane has the first pixel for a corner, which carries NaN to the output.
  static CornerOffsets or_first_pixel(const Sample<float, int>& sample, uint32 stride) {
    return sample.plane.is_valid() ? of(sample, stride) : CornerOffsets{0, 1};
  }

  [[nodiscard]] bool has(int corner) const { return (shape & (1U << corner)) != 0; }

  [[nodiscard]] int offset(int corner, uint32 stride) const {
    return static_cast<int>(first + (corner / 2 * (shape >> kCorners) * stride) + (corner % 2 * stride));
  }
};

// The weights that go with them.
inline Vector<float, kCorners> corner_weights(const Sample<float, int>& sample) {
  return {sample.plane.is_valid() ? sample.weight_inside(0) : quiet_nan<float>(), sample.weight_inside(1),
          sample.weight_inside(2), sample.weight_inside(3)};
}

}  // namespace jitops::kernels::deformable
