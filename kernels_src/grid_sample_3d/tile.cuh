// What a thread of the tuned kernels owns, and how it reads its taps. params.cuh describes the tiling.
//
// When adding atomically, two lanes can share each point, one for each side, so that neighbours merge their requests.
#pragma once

#include "common/memory.cuh"
#include "common/warp.cuh"
#include "grid_sample_3d/params.cuh"

namespace jitops::kernels::grid_sample_3d {

inline int stride_of(const View<5>& view, int dimension) { return static_cast<int>(view.stride[dimension]); }

template <class T>
T* image_of(const View<5>& view, uint32 image) {
  check_index(image, view.size[0]);
  return settled(static_cast<T*>(view.data) + (image * view.stride[0]));
}

// kPoints points of a tile. They may lie beyond the tensor, and are then not owned.
template <int kPoints, bool kPaired>
struct Share {
  // The points for which this thread ends up with the result.
  static constexpr int kKept = kPaired ? kPoints / 2 : kPoints;

  const Tiling& tiling;
  uint32 image;
  Triple<int> first;
  int room;  // the points that are owned
  int first_channel;
  int end_channel;

  static Share of_thread(const Tiling& tiling, const View<5>& images) {
    Share share{tiling, blockIdx.x, {}, kPoints};
    int bits = thread_index() >> (kPaired ? 1 : 0);
#pragma unroll
    for (int axis = 0; axis < kAxes; ++axis) {
      const int start = tiling.tiles[axis].peel(share.image) * tiling.extent[axis];
      share.first[axis] = start + (bits & ((1 << tiling.bits[axis]) - 1));
      bits >>= tiling.bits[axis];
    }
#pragma unroll
    for (int point = kPoints - 1; point >= 0; --point) {
      const auto beyond = [&](int axis) { return share.at(point, axis) >= static_cast<int>(images.size[4 - axis]); };
      if (beyond(0) | beyond(1) | beyond(2)) share.room = point;
    }
    share.first_channel = tiling.slabs.peel(share.image) * tiling.slab_channels;
    share.end_channel = smaller(share.first_channel + tiling.slab_channels, static_cast<int>(images.size[1]));
    return share;
  }

  static int side() { return kPaired ? lane_index() % 2 : 0; }
  static int kept_point(int number) { return kPaired ? (2 * number) + side() : number; }

  // The whole of a kept point's result, from each lane's part of every point's. The whole warp must call this.
  template <class Parts>
  static auto total(int number, const Parts& part_of) {
    if constexpr (kPaired) {
      return total_of_pair(part_of(2 * number), part_of((2 * number) + 1));
    } else {
      return part_of(number);
    }
  }

  [[nodiscard]] bool owns(int point) const { return point < room; }
  [[nodiscard]] int at(int point, int axis) const { return first[axis] + (point * tiling.spacing[axis]); }

  // Of a point's channel 0 within its image; or, with x's dimension 3, of its x within a grid. It wraps unless owned.
  [[nodiscard]] int offset_in(const View<5>& view, int point, int x_dimension = 4) const {
    uint32 start = 0;
    uint32 step = 0;
#pragma unroll
    for (int axis = 0; axis < kAxes; ++axis) {
      start += first[axis] * static_cast<uint32>(view.stride[x_dimension - axis]);
      step += tiling.spacing[axis] * static_cast<uint32>(view.stride[x_dimension - axis]);
    }
    return static_cast<int>(start + (point * step));
  }

  // Within its image.
  [[nodiscard]] uint32 number_in(const View<5>& images, int point) const {
    const auto size = [&](int dimension) { return static_cast<uint32>(images.size[dimension]); };
    return (((at(point, 2) * size(3)) + at(point, 1)) * size(4)) + at(point, 0);
  }

  // Every coordinate is asked for before any is used, so that the loads overlap.
  template <class G, bool kReflects, class Sum, int kTaps, int kColumns>
  void find_stencils(const TiledParams& params, Stencil<Sum, kTaps, kColumns> (&stencils)[kPoints]) const {
    using Real = Choose<sizeof(G) == 8, double, Sum>;
    const G* grid = image_of<G>(params.grid, image);
    Triple<G> places[kPoints]{};
#pragma unroll
    for (int point = 0; point < kPoints; ++point) {
      if (!owns(point)) continue;
#pragma unroll
      for (int axis = 0; axis < kAxes; ++axis)
        places[point][axis] = grid[offset_in(params.grid, point, 3) + (axis * stride_of(params.grid, 4))];
    }
#pragma unroll
    for (int point = 0; point < kPoints; ++point) {
      const Triple<Real> place{widen(places[point][0]), widen(places[point][1]), widen(places[point][2])};
      stencils[point] =
          Stencil<Sum, kTaps, kColumns>::of(place, params.volume, params.rules.narrowed<kReflects>(), side());
    }
  }
};

// A tap's voxel, `offset` elements from `image`. With kUnitColumns, a row's taps share an address register.
template <bool kUnitColumns, class T, class Taps>
T* tap_address(T* image, int offset, const View<5>& volume, const Taps& taps, int tap) {
  const int column_stride = kUnitColumns ? 1 : stride_of(volume, 4);
  const int row = (taps.z(tap) * stride_of(volume, 2)) + (taps.y(tap) * stride_of(volume, 3));
  return image + (offset + row + (taps.x(0) * column_stride)) + ((taps.x(tap) - taps.x(0)) * column_stride);
}

// Every tap of a stencil in kChunk channels, widened only when used, so that no load waits for another.
// Those outside the volume are 0.
template <class T, class Taps, int kChunk, int kReads>
struct TapValues {
  static constexpr int kWidth = kReads == read_channels ? kChunk : 1;
  Packed<T, kWidth> pieces[Taps::kCount][kChunk / kWidth]{};

  void load(const T* image, const View<5>& volume, int channel, const Taps& taps) {
#pragma unroll
    for (int piece = 0; piece < kChunk / kWidth; ++piece) {
      const int offset = (channel + piece) * (kReads == read_channels ? 1 : stride_of(volume, 1));
#pragma unroll
      for (int tap = 0; tap < Taps::kCount; ++tap) {
        if (taps.has(tap))
          pieces[tap][piece] = load_packed<kWidth>(tap_address<kReads == read_rows>(image, offset, volume, taps, tap));
      }
    }
  }

  Wide<T> operator()(int tap, int member) const {
    return unpack<T, kWidth>(pieces[tap][member / kWidth])[member % kWidth];
  }
};

}  // namespace jitops::kernels::grid_sample_3d
