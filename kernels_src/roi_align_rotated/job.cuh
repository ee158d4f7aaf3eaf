// How the tuned kernels divide the work. A block owns one roi and a slab of channels, and takes the roi's bins in
// batches that have at most one sample for each thread.
#pragma once

#include "roi_align/taps.cuh"
#include "roi_align_rotated/generic.cuh"

namespace jitops::kernels::roi_align_rotated {

using roi_align::Slab;

inline constexpr int kMaxBins = 64;  // in a batch

struct Batch {
  int first_bin;
  int bins;
  int samples;  // per bin

  [[nodiscard]] int offset_of(const View<4>& pooled, int bin) const {
    uint32 row = first_bin + bin;
    const int column = peel(row, static_cast<int>(pooled.size[3]));
    return (static_cast<int>(row) * static_cast<int>(pooled.stride[2])) + (column * static_cast<int>(pooled.stride[3]));
  }
};

// It lives in shared memory, where it costs no registers.
template <class Real>
struct Job {
  Roi<Real> roi;
  bool has_samples;  // otherwise every output is `fill`, and there is no gradient
  float fill;
  int samples;  // per bin, or 0 if a batch cannot hold a bin

  // For the whole block.
  void read(const Problem& problem, int index) {
    if (thread_index() == 0) {
      const pooling::Box<Real, kBoxColumns> box(problem, index);
      if (box.is_usable) roi = Roi<Real>(problem, box.row);
      has_samples = box.is_usable && roi.has_samples();
      fill = box.image < 0 ? quiet_nan<float>() : 0;
      const Real count = has_samples ? roi.rows.samples * roi.columns.samples : 0;
      samples = count <= kBlockThreads ? static_cast<int>(count) : 0;
    }
    __syncthreads();
  }

  template <class Visit>
  void for_each_batch(const View<4>& pooled, const Visit& visit) const {
    const auto bins = static_cast<int>(pooled.size[2] * pooled.size[3]);
    const int batches = ceil_div(bins, smaller(kBlockThreads / samples, kMaxBins));
    const int most = ceil_div(bins, batches);
    for (int first = 0; first < bins; first += most) visit(Batch{first, smaller(most, bins - first), samples});
  }
};

// The way out for a roi that has no batches: shares out visit(channel, row, column) among the block's threads.
template <class Visit>
void for_each_element(const View<4>& pooled, const Slab& slab, const Visit& visit) {
  const auto rows = static_cast<int>(pooled.size[2]);
  const auto columns = static_cast<int>(pooled.size[3]);
  const uint32 items = slab.channels * rows * columns;
#pragma unroll 1
  for (uint32 item = threadIdx.x; item < items; item += kBlockThreads) {
    uint32 rest = item;
    const int column = peel(rest, columns);
    const int row = peel(rest, rows);
    visit(slab.first_channel + rest, row, column);
  }
}

}  // namespace jitops::kernels::roi_align_rotated
