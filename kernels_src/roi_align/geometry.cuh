// Reads roi_align's boxes, and places each on its level of the pyramid.
#pragma once

#include "shared/pooling/samples.cuh"

namespace jitops::kernels::roi_align {

using namespace pooling;

inline constexpr int kMaxLevels = 8;

struct Level {
  View<4> map;  // features in the forward pass, their gradient in the backward pass
  double scale;
};

// roi_align is the case of a single level.
struct Pooling {
  AnyFloatView<2> boxes;  // rows of (image, x1, y1, x2, y2)
  View<4> pooled;         // the output, or its gradient
  int sampling_ratio;     // adaptive unless positive
  bool aligned;
  bool inclusive;  // mmdetection 1.x's boxes, in place of either setting of `aligned`
  int level_count;
  double canonical_scale;  // a box with this side...
  double canonical_level;  // ...belongs to this level...
  double finest_level;     // ...counting so that levels[0] is this one
  Level levels[kMaxLevels];
};

// The level that a box's area assigns it to; -1 if the area is negative or not a number.
template <class Real>
int level_of(const Pooling& pooling, Real width, Real height) {
  if (pooling.level_count == 1) return 0;
  const Real side = square_root(width * height);
  if (is_nan(side)) return -1;
  const Real octaves = binary_log(side / static_cast<Real>(pooling.canonical_scale));
  const Real level = round_down(static_cast<Real>(pooling.canonical_level) + octaves + static_cast<Real>(1e-6));
  const auto coarsest = static_cast<Real>(pooling.level_count - 1);
  return static_cast<int>(clamp<Real>(level - static_cast<Real>(pooling.finest_level), 0, coarsest));
}

// A row of `boxes`, placed on its level's map.
template <class Real>
struct PlacedBox {
  bool has_image;
  int64 image;
  int level;
  Interval<Real> down;
  Interval<Real> across;

  static PlacedBox read(const Pooling& pooling, int64 index) {
    Real row[5];
    pooling.boxes.read_row(index, row);
    if (!is_image_index(row[0], pooling.levels[0].map.size[0])) return {.level = -1};
    const int level = level_of(pooling, row[3] - row[1], row[4] - row[2]);
    const auto scale = static_cast<Real>(pooling.levels[larger(level, 0)].scale);
    const auto between = [&](Real low, Real high) {
      return pooling.inclusive ? Interval<Real>::inclusive(low, high, scale)
                               : Interval<Real>::on_map(low, high, scale, pooling.aligned);
    };
    return {true, static_cast<int64>(row[0]), level, between(row[2], row[4]), between(row[1], row[3])};
  }
};

template <class Real>
Roi<Real> read_roi(const Pooling& pooling, int64 index) {
  const PlacedBox<Real> box = PlacedBox<Real>::read(pooling, index);
  // Raising an error would cost a synchronisation, so a GPU answers a wrong image index with NaN.
  if (box.level < 0) return {.fill = box.has_image ? 0 : quiet_nan<float>()};
  const View<4>& map = pooling.levels[box.level].map;
  const auto rows = Axis<Real>::make(box.down, pooling.pooled.size[2], map.size[2], pooling.sampling_ratio);
  const auto columns = Axis<Real>::make(box.across, pooling.pooled.size[3], map.size[3], pooling.sampling_ratio);
  return {rows.has_samples() && columns.has_samples(), 0, box.level, box.image, rows, columns};
}

}  // namespace jitops::kernels::roi_align
