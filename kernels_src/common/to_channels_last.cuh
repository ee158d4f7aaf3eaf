// Copies a tensor of any strides into a dense channels-last buffer. A block turns one tile of channels by
// pixels, of one image, in shared memory.
#pragma once

#include "common/divisor.cuh"
#include "common/view.cuh"

namespace jitops::kernels {

inline constexpr int kCopyThreads = 256;
inline constexpr int kCopyChannels = 64;

// Offsets within an image fit in 32 bits.
struct CopyParams {
  View<4> source;
  void* destination;
  Divisor width;
  Divisor pixel_tiles;
  Divisor channel_tiles;
};

#if defined(__CUDA_ARCH__) || defined(JITOPS_EMULATOR)

template <class T, int kTilePixels>
struct ToChannelsLast {
  using Params = CopyParams;
  static constexpr int kThreads = kCopyThreads;
  static constexpr int kSteps = ceil_div(kCopyChannels * kTilePixels, kThreads);

  static void run(const Params& params) {
    __shared__ T tile[kCopyChannels][kTilePixels | 1];
    const View<4>& source = params.source;
    const auto all_channels = static_cast<int>(source.size[1]);
    const auto all_pixels = static_cast<int>(source.size[2] * source.size[3]);
    uint32 image = blockIdx.x;
    const int first_pixel = params.pixel_tiles.peel(image) * kTilePixels;
    const int first_channel = params.channel_tiles.peel(image) * kCopyChannels;
    const uint32 channels = smaller(kCopyChannels, all_channels - first_channel);
    const uint32 pixels = smaller(kTilePixels, all_pixels - first_pixel);

    const T* from = source.address<T>(image, first_channel, 0, 0);
    const auto stride = [&](int dimension, uint32 index) {
      return static_cast<int>(index) * static_cast<int>(source.stride[dimension]);
    };
    T values[kSteps]{};
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
      const uint32 item = (step * kThreads) + threadIdx.x;
      uint32 row = first_pixel + (item % kTilePixels);
      const int column = params.width.peel(row);
      if (item / kTilePixels >= channels || item % kTilePixels >= pixels) continue;
      values[step] = from[stride(1, item / kTilePixels) + stride(2, row) + stride(3, column)];
    }
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
      const uint32 item = (step * kThreads) + threadIdx.x;
      if (item < kCopyChannels * kTilePixels) tile[item / kTilePixels][item % kTilePixels] = values[step];
    }
    __syncthreads();

    const uint32 channel = threadIdx.x % kCopyChannels;
    if (channel >= channels) return;
    T* to = static_cast<T*>(params.destination) + (((int64{image} * all_pixels) + first_pixel) * all_channels) +
            first_channel + channel;
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
      const uint32 pixel = ((step * kThreads) + threadIdx.x) / kCopyChannels;
      if (pixel < pixels) to[pixel * all_channels] = tile[channel][pixel];
    }
  }
};

#endif

}  // namespace jitops::kernels
