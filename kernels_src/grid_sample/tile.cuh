// What a thread of the tuned kernels owns. params.cuh describes the tiling.
#pragma once

#include "common/memory.cuh"
#include "common/warp.cuh"
#include "grid_sample/params.cuh"

namespace jitops::kernels::grid_sample {

template <class T, class G>
using RealFor = Choose<sizeof(G) == 8, double, Wide<T>>;

// Bicubic taps and doubles would spill from the 64 registers that four blocks leave a thread.
template <class T, int kTaps>
inline constexpr int kResidentBlocks = kTaps < 4 && sizeof(T) < 8 ? 4 : 2;

inline int stride_of(const View<4>& view, int dimension) { return static_cast<int>(view.stride[dimension]); }

template <class T>
T* image_of(const View<4>& view, uint32 image) {
  check_index(image, view.size[0]);
  return settled(static_cast<T*>(view.data) + (image * view.stride[0]));
}

// kPoints points of one column, and every sharers()-th chunk of the slab's channels. Points that would lie
// off the output are moved onto its edge, so that they can be read, and are not `owned`.
//
// With kOneChunk, a chunk is all the channels that there are, and loops over chunks fold away.
// With kAdjacent the points are neighbours; otherwise neighbouring rows go to neighbouring threads.
template <int kPoints, int kChunk, bool kOneChunk, bool kAdjacent = false>
struct Share {
  uint32 image;
  int rows[kPoints];
  bool owned[kPoints];
  int column;
  int sharer;
  int first_channel;
  int end_channel;
  int channel_step;

  static Share of_thread(const Tiling& tiling, const View<4>& images) {
    const auto bits = [](int shift, int count) { return (thread_index() >> shift) & ((1 << count) - 1); };
    Share share;  // NOLINT(*-member-init): every member is set below
    share.image = blockIdx.x;
    const int left = tiling.tiles_across.peel(share.image) << tiling.column_bits;
    const int top = (tiling.tiles_down.peel(share.image) * kPoints) << tiling.row_bits;
    const int slab = kOneChunk ? 0 : tiling.slabs.peel(share.image);
    const int lane_bits = kOneChunk ? 0 : tiling.lane_bits;

    const auto height = static_cast<int>(images.size[2]);
    const auto width = static_cast<int>(images.size[3]);
    const int column = left + bits(lane_bits, tiling.column_bits);
    share.column = smaller(column, width - 1);
#pragma unroll
    for (int point = 0; point < kPoints; ++point) {
      const int own = bits(lane_bits + tiling.column_bits, tiling.row_bits);
      const int row = top + (kAdjacent ? (own * kPoints) + point : (point << tiling.row_bits) + own);
      share.rows[point] = smaller(row, height - 1);
      share.owned[point] = row < height && column < width;
    }
    share.sharer = kOneChunk ? 0 : (thread_index() >> tiling.layer_shift() << lane_bits) + bits(0, lane_bits);
    share.first_channel = (slab * tiling.slab_channels) + (share.sharer * kChunk);
    share.end_channel =
        kOneChunk ? kChunk : smaller((slab + 1) * tiling.slab_channels, static_cast<int>(images.size[1]));
    share.channel_step = kOneChunk ? kChunk : tiling.sharers() * kChunk;
    return share;
  }

  // The first point's number within its image.
  [[nodiscard]] uint32 place_in(const View<4>& images) const {
    return (rows[0] * static_cast<uint32>(images.size[3])) + column;
  }

  // A point's channel 0.
  template <class T>
  [[nodiscard]] T* in_image(const View<4>& view, int point) const {
    return image_of<T>(view, image) + ((rows[point] * stride_of(view, 2)) + (column * stride_of(view, 3)));
  }

  // A point's x in the grid or its gradient.
  template <class G>
  [[nodiscard]] G* in_grid(const View<4>& view, int point) const {
    return image_of<G>(view, image) + ((rows[point] * stride_of(view, 1)) + (column * stride_of(view, 2)));
  }

  template <class G, class Sum>
  void store_pair(const View<4>& view, int point, Pair<Sum> pair) const {
    store_streaming(in_grid<G>(view, point),
                    Vector<Wide<G>, 2>{static_cast<Wide<G>>(pair.x), static_cast<Wide<G>>(pair.y)});
  }

  // Every coordinate is asked for before any is used, so that the loads overlap.
  template <class T, class G, bool kReflects, int kTaps>
  void find_stencils(const TiledParams& params, Stencil<Wide<T>, kTaps> (&stencils)[kPoints]) const {
    const Rules rules = params.rules.narrowed<kReflects>();
    Pair<RealFor<T, G>> places[kPoints];
#pragma unroll
    for (int point = 0; point < kPoints; ++point) {
      const G* pair = in_grid<G>(params.grid, point);
      places[point] = {widen(pair[0]), widen(pair[stride_of(params.grid, 3)])};
    }
#pragma unroll
    for (int point = 0; point < kPoints; ++point) {
      stencils[point] = Stencil<Wide<T>, kTaps>::of(places[point], params.map, rules);
    }
  }
};

}  // namespace jitops::kernels::grid_sample
