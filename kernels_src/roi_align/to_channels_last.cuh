// Copies a pooled gradient of any strides into a dense channels-last buffer, for the gather kernel.
// A block turns one tile of channels by bins, of one roi, in shared memory.
#pragma once

#include "common/view.cuh"

namespace jitops::kernels::roi_align {

inline constexpr int kCopyThreads = 256;
inline constexpr int kCopyChannels = 64;

// Equal tiles of at most 64: exactly 49 for the usual 7 x 7, 14 x 14 and 28 x 28.
constexpr int bins_per_copy(int bins) { return ceil_div(bins, ceil_div(bins, 64)); }

struct CopyParams {
  View<4> source;
  void* destination;
};

#if defined(__CUDA_ARCH__) || defined(JITOPS_EMULATOR)

template <class T, int kRows, int kColumns>
struct ToChannelsLast {
  using Params = CopyParams;
  static constexpr int kThreads = kCopyThreads;
  static constexpr int kBins = kRows * kColumns;
  static constexpr int kTileBins = bins_per_copy(kBins);
  static constexpr int kSteps = ceil_div(kCopyChannels * kTileBins, kThreads);

  static void run(const Params& params) {
    __shared__ T tile[kCopyChannels][kTileBins | 1];
    const View<4>& source = params.source;
    const auto all_channels = static_cast<int>(source.size[1]);
    uint32 roi = blockIdx.x;
    const int first_bin = peel(roi, ceil_div(kBins, kTileBins)) * kTileBins;
    const int first_channel = peel(roi, ceil_div(all_channels, kCopyChannels)) * kCopyChannels;
    const uint32 channels = smaller(kCopyChannels, all_channels - first_channel);
    const uint32 bins = kBins % kTileBins == 0 ? kTileBins : smaller(kTileBins, kBins - first_bin);

    const T* from = source.address<T>(roi, first_channel, 0, 0);
    const auto stride = [&](int dimension, uint32 index) {
      return static_cast<int>(index) * static_cast<int>(source.stride[dimension]);
    };
    T values[kSteps]{};
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
      const uint32 item = (step * kThreads) + threadIdx.x;
      const uint32 bin = first_bin + (item % kTileBins);
      if (item / kTileBins >= channels || item % kTileBins >= bins) continue;
      values[step] = from[stride(1, item / kTileBins) + stride(2, bin / kColumns) + stride(3, bin % kColumns)];
    }
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
      const uint32 item = (step * kThreads) + threadIdx.x;
      if (item < kCopyChannels * kTileBins) tile[item / kTileBins][item % kTileBins] = values[step];
    }
    __syncthreads();

    const uint32 channel = threadIdx.x % kCopyChannels;
    if (channel >= channels) return;
    T* to = static_cast<T*>(params.destination) + (((int64{roi} * kBins) + first_bin) * all_channels) + first_channel +
            channel;
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
      const uint32 bin = ((step * kThreads) + threadIdx.x) / kCopyChannels;
      if (bin < bins) to[bin * all_channels] = tile[channel][bin];
    }
  }
};

#endif

}  // namespace jitops::kernels::roi_align
