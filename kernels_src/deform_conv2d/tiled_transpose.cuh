// A Transposition, in which a block turns one square of rows by channels in shared memory.
#pragma once

#include "common/warp.cuh"
#include "deform_conv2d/launch_shapes.cuh"
#include "deform_conv2d/matrices.cuh"

namespace jitops::kernels::deformable {

template <class From, class To, bool kToPlanes>
struct TiledTranspose {
  using Params = Transposition;
  static constexpr int kThreads = kTransposeThreads;
  static constexpr int kLines = kThreads / kTransposeSide;
  static constexpr int kSteps = kTransposeSide / kLines;

  // On either side a thread keeps its position along the dense direction, and steps along the other.
  struct Walk {
    void* data;
    int64 start;
    int64 stride;
    int length;

    template <class T>
    [[nodiscard]] T& at(int line) const {
      return static_cast<T*>(data)[start + (line * stride)];
    }
  };

  static Walk through_planes(const Params& params, int row, int channel) {
    if (row >= params.matrix.size[1]) return {};
    const auto [image, y, x] = params.pixel_of(row);
    return {params.planes.data, params.planes.offset(image, channel, y, x), params.planes.stride[1],
            static_cast<int>(params.planes.size[1]) - channel};
  }

  static Walk through_matrix(const Params& params, int row, int channel) {
    if (channel >= params.planes.size[1]) return {};
    const int column = peel(channel, static_cast<int>(params.matrix.size[2]));
    return {params.matrix.data, params.matrix.offset(channel, row, column), params.matrix.stride[1],
            static_cast<int>(params.matrix.size[1]) - row};
  }

  static void run(const Params& params) {
    __shared__ float square[kTransposeSide][kTransposeSide + 1];
    uint32 block = blockIdx.x;
    const int channel = peel(block, ceil_div(static_cast<int>(params.planes.size[1]), kTransposeSide)) * kTransposeSide;
    const int row = static_cast<int>(block) * kTransposeSide;
    const int along = thread_index() % kTransposeSide;
    const int first_line = thread_index() / kTransposeSide;
    const Walk planes = through_planes(params, row + along, channel);
    const Walk matrix = through_matrix(params, row, channel + along);
    const Walk& source = kToPlanes ? matrix : planes;
    const Walk& destination = kToPlanes ? planes : matrix;

    From loaded[kSteps]{};
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
      const int line = first_line + (step * kLines);
      if (line < source.length) loaded[step] = source.template at<From>(line);
    }
    const float bias = kToPlanes && source.length > 0 ? params.with_bias(0.0F, channel + along) : 0;
#pragma unroll
    for (int step = 0; step < kSteps; ++step) square[first_line + (step * kLines)][along] = widen(loaded[step]) + bias;
    __syncthreads();
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
      const int line = first_line + (step * kLines);
      if (line < destination.length) destination.template at<To>(line) = narrow<To>(square[along][line]);
    }
  }
};

}  // namespace jitops::kernels::deformable
