// Copies a tensor of any strides into a dense channels-last buffer. A block turns one tile of channels by
// pixels, of one image, in shared memory.
#pragma once

#include "common/divisor.cuh"
#include "common/memory.cuh"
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

// A thread reads one pixel in several channels, and writes one channel of several pixels.
template <class T, int kTilePixels>
struct ToChannelsLast {
  using Params = CopyParams;
  static constexpr int kThreads = kCopyThreads;
  static constexpr int kChannelsAtOnce = kThreads / kTilePixels;
  static constexpr int kReads = ceil_div(kCopyChannels, kChannelsAtOnce);
  static void run(const Params& params) {
    __shared__ T tile[kReads * kChannelsAtOnce][kTilePixels | 1];
    const View<4>& source = params.source;
    const auto all_channels = static_cast<int>(source.size[1]);
    const auto all_pixels = static_cast<int>(source.size[2] * source.size[3]);
    uint32 image = blockIdx.x;
    const int first_pixel = params.pixel_tiles.peel(image) * kTilePixels;
    const int first_channel = params.channel_tiles.peel(image) * kCopyChannels;
    const uint32 channels = smaller(kCopyChannels, all_channels - first_channel);
    const uint32 pixels = smaller(kTilePixels, all_pixels - first_pixel);

    const uint32 own_pixel = threadIdx.x % kTilePixels;
    const uint32 own_channel = threadIdx.x / kTilePixels;
    if (own_pixel < pixels && own_channel < smaller<uint32>(channels, kChannelsAtOnce)) {
      uint32 row = first_pixel + own_pixel;
      const int column = params.width.peel(row);
      const T* from = settled(source.address<T>(image, first_channel + own_channel, row, column));
      T values[kReads]{};
#pragma unroll
      for (int step = 0; step < kReads; ++step) {
        const int channel = step * kChannelsAtOnce;
        if (own_channel + channel < channels) values[step] = from[channel * static_cast<int>(source.stride[1])];
      }
#pragma unroll
      for (int step = 0; step < kReads; ++step) tile[own_channel + (step * kChannelsAtOnce)][own_pixel] = values[step];
    }
    __syncthreads();

    const uint32 channel = threadIdx.x % kCopyChannels;
    if (channel >= channels) return;
    T* to = settled(static_cast<T*>(params.destination) + (((int64{image} * all_pixels) + first_pixel) * all_channels) +
                    first_channel + channel);
#pragma unroll
    for (int step = 0; step < ceil_div(kTilePixels * kCopyChannels, kThreads); ++step) {
      const uint32 pixel = ((step * kThreads) + threadIdx.x) / kCopyChannels;
      if (pixel < pixels) to[pixel * all_channels] = tile[channel][pixel];
    }
  }
};

#endif

}  // namespace jitops::kernels
