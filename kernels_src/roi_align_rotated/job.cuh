// How the staged and chained kernels divide the work. A block owns one roi and a slab of channels, and takes the roi's
// bins in batches that have at most one sample for each thread.
#pragma once

#include "common/warp.cuh"
#include "roi_align_rotated/params.cuh"
#include "shared/pooling/slab.cuh"

namespace jitops::kernels::roi_align_rotated {

using pooling::Slab;

inline constexpr int kMaxBins = 64;  // in a batch

// Within a plane.
inline int offset_of(const View<4>& view, int row, int column) {
  return (row * static_cast<int>(view.stride[2])) + (column * static_cast<int>(view.stride[3]));
}

struct Batch {
  int first_bin;
  int bins;
  int samples;  // per bin

  [[nodiscard]] int offset_of_bin(const View<4>& pooled, int bin) const {
    uint32 row = first_bin + bin;
    const int column = peel(row, static_cast<int>(pooled.size[3]));
    return offset_of(pooled, static_cast<int>(row), column);
  }
};

template <class Real>
struct Job {
  Roi<Real> roi;
  bool has_samples;  // otherwise every output is `fill`, and there is no gradient
  float fill;
  int samples;  // per bin, up to one more than a batch can hold

  void read(const Problem& problem, int index) {
    const pooling::Box<Real, kBoxColumns> box(problem, index);
    if (box.is_usable) roi = Roi<Real>(problem, box.row);
    has_samples = box.is_usable && roi.has_samples();
    fill = box.image < 0 ? quiet_nan<float>() : 0;
    samples =
        has_samples ? static_cast<int>(smaller<Real>(roi.rows.samples * roi.columns.samples, kBlockThreads + 1)) : 0;
  }

  // For the whole block. In shared memory it costs no registers.
  static const Job& of_block(const Problem& problem, int index) {
    __shared__ Job job;
    if (thread_index() == 0) job.read(problem, index);
    __syncthreads();
    return job;
  }

  template <class Visit>
  void for_each_batch(const View<4>& pooled, const Visit& visit) const {
    const auto bins = static_cast<int>(pooled.size[2] * pooled.size[3]);
    const int batches = ceil_div(bins, smaller(kBlockThreads / samples, kMaxBins));
    const int most = ceil_div(bins, batches);
    for (int first = 0; first < bins; first += most) visit(Batch{first, smaller(most, bins - first), samples});
  }
};

// The way out for a roi that has no batches: shares out visit(Bin), in kCount channels each, among the block's warps.
template <int kCount, class Visit>
void for_each_bin(const View<4>& pooled, const Slab& slab, const Visit& visit) {
  const auto rows = static_cast<int>(pooled.size[2]);
  const auto columns = static_cast<int>(pooled.size[3]);
  const int groups = ceil_div(slab.channels, kCount);
#pragma unroll 1
  for (int item = warp_index(); item < groups * rows * columns; item += kBlockThreads / kWarpSize) {
    uint32 row = item;
    const int first = slab.first_channel + (peel(row, groups) * kCount);
    const int column = peel(row, columns);
    const int end = smaller(first + kCount, slab.first_channel + slab.channels);
    visit(pooling::Bin{slab.roi, 0, first, end, static_cast<int>(row), column});
  }
}

}  // namespace jitops::kernels::roi_align_rotated
