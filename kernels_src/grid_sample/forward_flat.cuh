// Bilinear sampling where the grid is no picture of the map: small windows, or points scattered in boxes. Tiles would
// be mostly empty, or would cut across the boxes, so a block takes points in the order of memory, through all the
// images.
//
// A load takes the L1 cache a cycle for each line that the warp touches, and a point's left and right taps nearly
// always share theirs. With kPaired, two lanes share two points, one side each, and so touch a line only once.
#pragma once

#include "grid_sample/tile.cuh"

namespace jitops::kernels::grid_sample {

// A thread ends up with kPoints points. blockIdx.y picks a slab of channels.
template <class T, class G, bool kPaired, int kPoints>
struct FlatForward {
  using Params = FlatParams;
  static constexpr int kThreads = flat_threads(kPaired);
  static constexpr int kBlocksPerSm = 1536 / kThreads;

  // The two taps on one side of a point.
  struct Column {
    const T* top;
    bool inside[2];
    float weights[2];

    static Column of(const Params& params, uint32 point, const Stencil<float, 2>& taps, int side) {
      params.points_per_image.peel(point);
      const bool is_inside = side == 0 ? taps.columns.inside[0] : taps.columns.inside[1];
      const float weight = side == 0 ? taps.columns.weight[0] : taps.columns.weight[1];
      return {image_of<T>(params.map, point) + ((taps.y(0) * stride_of(params.map, 2)) + taps.x(0)) + side,
              {is_inside && taps.rows.inside[0], is_inside && taps.rows.inside[1]},
              {weight * taps.rows.weight[0], weight * taps.rows.weight[1]}};
    }
  };

  static int side() { return lane_index() % 2; }
  static uint32 own_point(int number) { return (((blockIdx.x * kPoints) + number) * kThreads) + threadIdx.x; }

  // With many channels, every slab reads the grid and many blocks read a plane. With few, the grids are small, and
  // nothing is read again once its block has ended.
  template <int kCount, class Element>
  static Packed<Element, kCount> read(const Element* source) {
    return kPaired ? load_packed<kCount>(source) : load_streaming<kCount>(source);
  }

  static void find_columns(const Params& params, Column (&columns)[2 * kPoints]) {
    constexpr int kSeen = kPaired ? 2 * kPoints : kPoints;  // the points of which the thread has a column or both
    const auto point_of = [&](int seen) {
      return smaller(kPaired ? (own_point(seen / 2) & ~1U) + (seen % 2) : own_point(seen), params.points - 1);
    };
    Packed<G, 2> pairs[kSeen];
#pragma unroll
    for (int seen = 0; seen < kSeen; ++seen)
      pairs[seen] = read<2>(static_cast<const G*>(params.grid) + (2 * uint64{point_of(seen)}));
#pragma unroll
    for (int seen = 0; seen < kSeen; ++seen) {
      const auto place = unpack<G, 2>(pairs[seen]);
      const auto taps =
          Stencil<float, 2>::of(Pair<float>{place[0], place[1]}, params.map, params.rules.narrowed<false>());
      if constexpr (kPaired) {
        columns[seen] = Column::of(params, point_of(seen), taps, side());
      } else {
        columns[2 * seen] = Column::of(params, point_of(seen), taps, 0);
        columns[(2 * seen) + 1] = Column::of(params, point_of(seen), taps, 1);
      }
    }
  }

  static void run(const Params& params) {
    Column columns[2 * kPoints];
    find_columns(params, columns);
    const auto channels = static_cast<int>(params.map.size[1]);
    const auto places = static_cast<int>(params.points_per_image.value);
    T* outputs[kPoints];
#pragma unroll
    for (int number = 0; number < kPoints; ++number) {
      uint32 image = own_point(number);
      const int place = params.points_per_image.peel(image);
      outputs[number] =
          static_cast<T*>(params.output) + (uint64{image} * static_cast<uint32>(channels * places)) + place;
    }

    int channel = static_cast<int>(blockIdx.y) * kFlatSlab;
    const int end = smaller(channel + kFlatSlab, channels);
#pragma unroll 1
    do {
      T pixels[2 * kPoints][2]{};
#pragma unroll
      for (int tap = 0; tap < 4 * kPoints; ++tap) {
        const Column& column = columns[tap / 2];
        const int offset = (channel * stride_of(params.map, 1)) + (tap % 2 * stride_of(params.map, 2));
        if (column.inside[tap % 2]) pixels[tap / 2][tap % 2] = bit_cast<T>(read<1>(column.top + offset));
      }
      const auto blend = [&](int column) {
        const T* taps = pixels[column];
        return multiply_add(columns[column].weights[1], widen(taps[1]), columns[column].weights[0] * widen(taps[0]));
      };
#pragma unroll
      for (int number = 0; number < kPoints; ++number) {
        const float first = blend(2 * number);
        const float second = blend((2 * number) + 1);
        const float sum = kPaired ? total_of_pair(first, second) : first + second;
        if (own_point(number) < params.points) store_streaming(outputs[number] + (channel * places), sum);
      }
    } while (++channel < end);
  }
};

}  // namespace jitops::kernels::grid_sample
