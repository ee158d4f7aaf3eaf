// All pairs of box_iou_rotated. A block owns 32 rows of the output, and a thread one column of them.
//
// Few pairs overlap, and those are scattered over the lanes. So a warp first writes zeros and lists the pairs
// whose bounds meet, and then works through that list with every lane busy.
#pragma once

#include "box_iou_rotated/generic.cuh"
#include "common/warp.cuh"

namespace jitops::kernels::box_iou_rotated {

template <class T, class Real>
struct Tiled {
  using Params = PairsParams;
  static constexpr int kThreads = kTiledThreads;
  static constexpr int kBlocksPerSm = sizeof(Real) == 4 ? 8 : 4;
  static constexpr int kSharedBytes =
      ((kTileSide + kThreads) * sizeof(Box<Real>)) + (kTileSide * (sizeof(Bounds<Real>) + (kThreads * sizeof(uint16))));

  static void run(const Params& params) {
    __shared__ Box<Real> firsts[kTileSide];
    __shared__ Bounds<Real> first_bounds[kTileSide];
    __shared__ Box<Real> seconds[kThreads];
    __shared__ uint16 lists[kThreads / kWarpSize][kTileSide * kWarpSize];
    const View<2>& output = params.output;
    uint32 block = blockIdx.x;
    const int64 left = int64{peel(block, static_cast<uint32>(ceil_div(output.size[1], kThreads)))} * kThreads;
    const int64 top = int64{block} * kTileSide;
    const auto rows = static_cast<int>(smaller<int64>(kTileSide, output.size[0] - top));
    const int64 column = left + thread_index();

    const Box<Real> second = column < output.size[1] ? params.operands.box<Real>(1, column) : Box<Real>{};
    seconds[thread_index()] = second;
    if (thread_index() < rows) {
      firsts[thread_index()] = params.operands.box<Real>(0, top + thread_index());
      first_bounds[thread_index()] = firsts[thread_index()].bounds();
    }
    __syncthreads();

    uint32 near = 0;
    if (column < output.size[1]) {
      const Bounds<Real> own = second.bounds();
      T* const results = output.address<T>(top, column);
#pragma unroll 8
      for (int row = 0; row < rows; ++row) {
        near |= own.misses(first_bounds[row]) ? 0 : 1U << row;
        results[row * output.stride[0]] = T{};
      }
    }

    uint16* const list = lists[warp_index()];
    const int through_own = warp_running_sum(count_bits(near));
    for (int place = through_own; near != 0; near &= near - 1) {
      list[--place] = (thread_index() * kTileSide) + lowest_bit(near);
    }
    const int listed = from_lane(through_own, kWarpSize - 1);
    __syncwarp();  // this also puts the zeros before the results that replace them
    for (int place = lane_index(); place < listed; place += kWarpSize) {
      const int row = list[place] % kTileSide;
      const int thread = list[place] / kTileSide;
      output.store<T>(overlap(firsts[row], seconds[thread], params.operands.ratio), top + row, left + thread);
    }
  }
};

}  // namespace jitops::kernels::box_iou_rotated
