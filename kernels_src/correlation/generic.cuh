// correlation for any sizes, strides and settings, on a GPU or the CPU. geometry.cuh has the formula.
#pragma once

#include "correlation/geometry.cuh"

namespace jitops::kernels::correlation {

// An item shares each load between this many sums. Nine divides the usual 9 x 9 displacements.
inline constexpr int kDisplacementGroup = 9;
inline constexpr int kChannelGroup = 16;

struct ForwardParams : Geometry {
  View<4> input1;
  View<4> input2;
  View<5> output;
};

// An item is a window, with a group of the displacements of one row.
template <class T>
struct Forward {
  using Params = ForwardParams;
  using Sum = Wide<T>;

  static void add_pixel(const Params& params, int64 image, int64 y, int64 x, int64 partner_y, int64 first,
                        Sum (&sums)[kDisplacementGroup]) {
    // A partner outside the map is read at the edge instead, and dropped, so that the loop has no branch.
    const T* partners[kDisplacementGroup];
#pragma unroll
    for (int member = 0; member < kDisplacementGroup; ++member) {
      const int64 column = clamp<int64>(x + params.columns.displacement(first + member), 0, params.columns.pixels - 1);
      partners[member] = params.input2.address<T>(image, 0, partner_y, column);
    }
    Sum products[kDisplacementGroup]{};
#pragma unroll 1
    for (int64 channel = 0; channel < params.input1.size[1]; ++channel) {
      const Sum own = params.input1.load<T>(image, channel, y, x);
      const int64 offset = channel * params.input2.stride[1];
#pragma unroll
      for (int member = 0; member < kDisplacementGroup; ++member)
        products[member] = multiply_add(own, widen(partners[member][offset]), products[member]);
    }
#pragma unroll
    for (int member = 0; member < kDisplacementGroup; ++member) {
      if (params.columns.has(x + params.columns.displacement(first + member))) sums[member] += products[member];
    }
  }

  static void item(const Params& params, int64 index) {
    const View<5>& output = params.output;
    const int64 column = peel(index, output.size[4]);
    const int64 row = peel(index, output.size[3]);
    const int64 first = peel(index, ceil_div(output.size[2], kDisplacementGroup)) * kDisplacementGroup;
    const int64 down = peel(index, output.size[1]);
    Sum sums[kDisplacementGroup]{};
    params.rows.for_pixels_of(row, [&](int64 y) {
      const int64 partner_y = y + params.rows.displacement(down);
      if (!params.rows.has(partner_y) || params.input1.size[1] == 0) return;
      params.columns.for_pixels_of(column, [&](int64 x) { add_pixel(params, index, y, x, partner_y, first, sums); });
    });
#pragma unroll
    for (int member = 0; member < kDisplacementGroup; ++member) {
      if (first + member < output.size[2]) output.store<T>(sums[member], index, down, first + member, row, column);
    }
  }
};

struct BackwardParams : Geometry {
  View<5> grad_output;
  View<4> other;  // the input whose gradient this is not
  View<4> gradient;
  bool of_input2;
};

// An item is a pixel of the gradient, in a group of channels.
template <class T>
struct Backward {
  using Params = BackwardParams;
  using Sum = Wide<T>;

  static void item(const Params& params, int64 index) {
    const View<4>& gradient = params.gradient;
    const int64 x = peel(index, gradient.size[3]);
    const int64 y = peel(index, gradient.size[2]);
    const int64 first = peel(index, ceil_div(gradient.size[1], kChannelGroup)) * kChannelGroup;
    const int64 channels = gradient.size[1] - first;
    const int sign = params.of_input2 ? -1 : 1;
    Sum sums[kChannelGroup]{};
#pragma unroll 1
    for (int down = 0; down < params.rows.displacements(); ++down) {
      const int64 other_y = y + (sign * params.rows.displacement(down));
      if (!params.rows.has(other_y)) continue;
#pragma unroll 1
      for (int across = 0; across < params.columns.displacements(); ++across) {
        const int64 other_x = x + (sign * params.columns.displacement(across));
        if (!params.columns.has(other_x)) continue;
        const Sum grad = params.pixel_gradient<T>(params.grad_output, index, down, across,
                                                  params.of_input2 ? other_y : y, params.of_input2 ? other_x : x);
        const T* other = params.other.address<T>(index, first, other_y, other_x);
#pragma unroll
        for (int member = 0; member < kChannelGroup; ++member) {
          if (member < channels)
            sums[member] = multiply_add(grad, widen(other[member * params.other.stride[1]]), sums[member]);
        }
      }
    }
#pragma unroll
    for (int member = 0; member < kChannelGroup; ++member) {
      if (member < channels) gradient.store<T>(sums[member], index, first + member, y, x);
    }
  }
};

}  // namespace jitops::kernels::correlation
