// Every block of the backward gather looks at every roi, so this first works out what makes the look short.
#pragma once

#include "roi_align/params.cuh"

namespace jitops::kernels::roi_align {

// An item is a roi.
template <class Real>
struct FindFootprints {
  using Params = GatherParams;

  static void item(const Params& params, int64 index) {
    const PlacedBox<Real> box = PlacedBox<Real>::read(params.pooling, index);
    Footprint footprint{-1};
    const auto set_axis = [&](int axis, Interval<Real> interval, int tile) {
      const auto reach = Reach<Real>::of(interval.start, interval.start + interval.length);
      const auto tile_at = [&](Real position) {
        return static_cast<uint16>(clamp<Real>(position / tile, 0, kMostTiles - 1));
      };
      footprint.first[axis] = tile_at(reach.low);
      footprint.last[axis] = tile_at(reach.high);
    };
    if (box.level >= 0 && is_finite(box.down.length) && is_finite(box.across.length)) {
      footprint.plane = (box.image * kMaxLevels) + box.level;
      set_axis(0, box.down, params.tile_height);
      set_axis(1, box.across, params.tile_width);
    }
    params.footprints[index] = footprint;
  }
};

}  // namespace jitops::kernels::roi_align
