// roi_pool for maps whose planes fit in shared memory, as those of its detectors do. Hundreds of rois cover each pixel
// many times over, so a block reads kChannels planes of one image once, and pools all that image's rois from its copy.
// A lane takes a bin. The backward pass adds up in shared memory too, and writes the gradient once.
#pragma once

#include "common/dynamic_shared.cuh"
#include "common/warp.cuh"
#include "roi_pool/generic.cuh"

namespace jitops::kernels::pooling {

template <class T, int kChannels, bool kBackward>
struct RoiPoolPlanes {
  using Params = RoiPoolPlanesParams;
  using Pixel = Vector<float, kChannels>;
  static constexpr int kThreads = kPlaneThreads;

  const Params& params;
  int image;
  int first_channel;
  int width = static_cast<int>(params.map.size[3]);
  int area = static_cast<int>(params.map.size[2]) * width;
  Pixel* pixels = dynamic_shared<Pixel>();
  float* sums = &pixels[area][0];  // [channel, pixel]

  // Calls visit(pixel, its first channel in `map`) for the thread's share of the planes.
  template <class Visit>
  void for_each_pixel(const View<4>& map, const Visit& visit) const {
#pragma unroll 4
    for (int pixel = thread_index(); pixel < area; pixel += kThreads) {
      uint32 y = pixel;
      const int x = params.width.peel(y);
      visit(pixel, map.address<T>(image, first_channel, y, x));
    }
  }

  // As RoiPool::find_winner.
  void find_winners(const Window& window, int (&winners)[kChannels]) const {
    Pixel best;
    const int start = (window.rows.first * width) + window.columns.first;
#pragma unroll
    for (int channel = 0; channel < kChannels; ++channel) {
      best[channel] = quiet_nan<float>();
      winners[channel] = start;
    }
    const int columns = window.columns.end - window.columns.first;
    const int count = (window.rows.end - window.rows.first) * columns;
#pragma unroll 2
    for (int seen = 0, column = 0, at = start; seen < count; ++seen) {
      const Pixel pixel = pixels[at];
#pragma unroll
      for (int channel = 0; channel < kChannels; ++channel) {
        const float before = best[channel];
        best[channel] = greatest(before, pixel[channel]);
        winners[channel] = best[channel] != before ? at : winners[channel];
      }
      const bool ends_row = ++column == columns;
      at += ends_row ? width - columns + 1 : 1;
      column = ends_row ? 0 : column;
    }
  }

  void take_bin(const Bin& bin, const Window& window) const {
    if (window.area() == 0) {
      if constexpr (!kBackward) bin.fill<T>(params, 0);
      return;
    }
    T* pooled = params.pooled.address<T>(bin.roi, first_channel, bin.row, bin.column);
    T grads[kChannels];
#pragma unroll
    for (int channel = 0; kBackward && channel < kChannels; ++channel)
      grads[channel] = pooled[channel * params.pooled.stride[1]];
    int winners[kChannels];
    find_winners(window, winners);
#pragma unroll
    for (int channel = 0; channel < kChannels; ++channel) {
      if constexpr (kBackward) {
        atomic_add(sums + (channel * area) + winners[channel], widen(grads[channel]));
      } else {
        pooled[channel * params.pooled.stride[1]] = narrow<T>(pixels[winners[channel]][channel]);
        params.note_argmax(bin, first_channel + channel, winners[channel]);
      }
    }
  }

  struct Roi {
    SnappedBox<float> snapped;
    int index;
    bool is_usable;
    bool names_image;
  };

  // The lanes go through the bins of the rois in `holders` as one list, since a roi's 36 or 49 would leave many idle.
  void take_bins(const Roi& held, uint32 holders) const {
    uint32 later = holders;
    for (int skipped = 0; skipped < lane_index() && later != 0; ++skipped) later &= later - 1;
    const int holder = later == 0 ? 0 : lowest_bit(later);  // lane n knows the nth
    const uint32 bins = count_bits(holders) * params.bins.value;
    for (uint32 first = 0; first < bins; first += kWarpSize) {
      uint32 nth = smaller(first + lane_index(), bins - 1);
      uint32 row = params.bins.peel(nth);
      const int column = params.columns.peel(row);
      const Roi roi = from_lane(held, from_lane(holder, static_cast<int>(nth)));
      if (first + lane_index() >= bins) continue;
      const Bin bin{roi.index, image, first_channel, first_channel + kChannels, static_cast<int>(row), column};
      if (roi.is_usable) {
        take_bin(bin, roi.snapped.window(params, bin));
      } else if (!kBackward) {
        bin.fill<T>(params, roi.names_image ? 0 : quiet_nan<float>());
      }
    }
  }

  // Each warp has every few rois, so that those of an image, which are usually together, are shared out evenly.
  // The first image's blocks also answer the rois that name none.
  void take_rois() const {
    constexpr int kWarps = kThreads / kWarpSize;
    const auto count = static_cast<int>(params.pooled.size[0]);
    for (int first = warp_index(); first < count; first += kThreads) {
      const int own = first + (lane_index() * kWarps);
      const Box<float, 5> box(params, smaller(own, count - 1));
      const SnappedBox<float> snapped(params, box.row, /*includes_last=*/true, params.unrounded);
      take_bins({snapped, own, box.is_usable, box.image >= 0},
                ballot(own < count && larger<int64>(box.image, 0) == image));
    }
  }

  static void run(const Params& params) {
    uint32 slab = blockIdx.x;
    const int image = peel(slab, static_cast<int>(params.map.size[0]));
    const RoiPoolPlanes block{params, image, static_cast<int>(slab) * kChannels};
    const View<4>& features = kBackward ? params.max_of : params.map;
    block.for_each_pixel(features, [&](int pixel, const T* first) {
      Pixel values;
#pragma unroll
      for (int channel = 0; channel < kChannels; ++channel) {
        values[channel] = widen(first[channel * features.stride[1]]);
        if constexpr (kBackward) block.sums[(channel * block.area) + pixel] = 0;
      }
      block.pixels[pixel] = values;
    });
    __syncthreads();
    block.take_rois();
    if constexpr (kBackward) {
      __syncthreads();
      block.for_each_pixel(params.map, [&](int pixel, T* first) {
#pragma unroll
        for (int channel = 0; channel < kChannels; ++channel)
          first[channel * params.map.stride[1]] = narrow<T>(block.sums[(channel * block.area) + pixel]);
      });
    }
  }
};

}  // namespace jitops::kernels::pooling
