// What surrounds deformable convolution's matrix products, for any sizes and strides. A matrix is [group, row, column].
#pragma once

#include "common/view.cuh"

namespace jitops::kernels::deformable {

// Between planes and a matrix with a row for each (image, place), whose groups and columns divide the channels.
struct Transposition {
  AnyFloatView<4> planes;
  AnyFloatView<3> matrix;
  AnyFloatView<1> bias;  // null, or added on the way to the planes
  int64 first_place;
  int64 places;
  bool to_planes;

  template <class Index>
  struct Pixel {
    Index image;
    Index y;
    Index x;
  };

  template <class Index>
  [[nodiscard]] Pixel<Index> pixel_of(Index row) const {
    Index y = static_cast<Index>(first_place) + peel(row, static_cast<Index>(places));
    const Index x = peel(y, static_cast<Index>(planes.size[3]));
    return {row, y, x};
  }

  template <class Sum>
  [[nodiscard]] Sum with_bias(Sum value, int64 channel) const {
    return bias.data != nullptr ? value + bias.read<Sum>(channel) : value;
  }
};

// The columns that an item takes, of one row.
inline constexpr int kStripColumns = 8;

struct Strip {
  int64 group;
  int64 row;
  int64 first;
  int count;

  static Strip at(const View<3>& matrix, int64 index) {
    const int64 first = peel(index, ceil_div(matrix.size[2], kStripColumns)) * kStripColumns;
    const int64 row = peel(index, matrix.size[1]);
    return {index, row, first, static_cast<int>(smaller<int64>(kStripColumns, matrix.size[2] - first))};
  }
};

// An item is a Strip of the matrix.
template <class Sum>
struct Transpose {
  using Params = Transposition;

  static void item(const Params& params, int64 index) {
    const auto [group, row, first, count] = Strip::at(params.matrix, index);
    const auto [image, y, x] = params.pixel_of(row);
#pragma unroll 1
    for (int64 column = first; column < first + count; ++column) {
      const int64 channel = (group * params.matrix.size[2]) + column;
      if (params.to_planes) {
        params.planes.write(params.with_bias(params.matrix.read<Sum>(group, row, column), channel), image, channel, y,
                            x);
      } else {
        params.matrix.write(params.planes.read<Sum>(image, channel, y, x), group, row, column);
      }
    }
  }
};

// Each row of `sums` is the total of `length` rows of `terms`, or of those that are left, which may be none.
struct RowSums {
  AnyFloatView<3> terms;
  AnyFloatView<3> sums;
  int64 length;
  bool accumulate;
};

// An item is one element of the sums.
template <class Sum>
struct SumRows {
  using Params = RowSums;

  static void item(const Params& params, int64 group) {
    const int64 column = peel(group, params.sums.size[2]);
    const int64 row = peel(group, params.sums.size[1]);
    const int64 end = smaller((row + 1) * params.length, params.terms.size[1]);
    Sum sum = 0;
    params.terms.with_data([&](const auto* terms) {
#pragma unroll 8
      for (int64 term = row * params.length; term < end; ++term) {
        sum += static_cast<Sum>(widen(terms[params.terms.offset(group, term, column)]));
      }
    });
    if (params.accumulate) sum += params.sums.read<Sum>(group, row, column);
    params.sums.write(sum, group, row, column);
  }
};

struct Product {
  View<3> left;
  View<3> right;
  View<3> result;
};

// For a host that has no matrix product. An item is a Strip of the result.
template <class T>
struct Multiply {
  using Params = Product;

  static void item(const Params& params, int64 index) {
    const Strip strip = Strip::at(params.result, index);
    Wide<T> sums[kStripColumns]{};
    for (int64 inner = 0; inner < params.left.size[2]; ++inner) {
      const Wide<T> factor = params.left.load<T>(strip.group, strip.row, inner);
#pragma unroll
      for (int member = 0; member < kStripColumns; ++member) {
        if (member >= strip.count) continue;
        sums[member] =
            multiply_add(factor, params.right.load<T>(strip.group, inner, strip.first + member), sums[member]);
      }
    }
#pragma unroll
    for (int member = 0; member < kStripColumns; ++member) {
      if (member < strip.count) params.result.store<T>(sums[member], strip.group, strip.row, strip.first + member);
    }
  }
};

}  // namespace jitops::kernels::deformable
