// roi_align_rotated's forward pass where there are too few channels or rois to repay a footprint. A small team owns
// one bin in one cell of channels, and waits for no barrier.
#pragma once

#include "roi_align_rotated/team.cuh"

namespace jitops::kernels::roi_align_rotated {

template <class T, class Real>
struct DirectForward {
  using Params = Problem;
  using Lanes = Team<T, false, kDirectSide, kDirectSide>;
  static constexpr int kThreads = kDirectThreads;

  static void run(const Problem& problem) {
    const auto size = [&](int dimension) { return static_cast<int>(problem.pooled.size[dimension]); };
    uint32 index = (blockIdx.x * (kThreads / Lanes::kLanes)) + (threadIdx.x / Lanes::kLanes);
    const int column = peel(index, size(3));
    const int row = peel(index, size(2));
    const int first = peel(index, ceil_div(size(1), kCellChannels<T>)) * kCellChannels<T>;
    // Teams past the end stay for their warp's shuffles, with no channels to store.
    const int roi = smaller(static_cast<int>(index), size(0) - 1);
    const int end = index < problem.pooled.size[0] ? smaller(first + kCellChannels<T>, size(1)) : first;
    Job<Real> job;
    job.read(problem, roi);
    Lanes::pool(problem, job, {roi, 0, first, end, row, column});
  }
};

}  // namespace jitops::kernels::roi_align_rotated
