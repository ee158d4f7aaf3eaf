#include "ops/shared/channels_last_copy.hpp"

namespace jitops {
namespace {

using namespace kernels;

struct CopyConfig {
  Constant values, tile_pixels;
};

constinit TunedKernel<CopyParams, CopyConfig> to_channels_last{"shared/to_channels_last.cuh", "ToChannelsLast"};

}  // namespace

Tensor ChannelsLastCopy::describe(Tensor source) {
  source.data = nullptr;
  source.lay_out(Layout::channels_last);
  return source;
}

bool ChannelsLastCopy::serves(const Tensor& source) {
  return source.elements() > 0 && fits_in_32_bits(source, kWithinSlices) &&
         fits_in_32_bits(describe(source), kWithinSlices);
}

ChannelsLastCopy ChannelsLastCopy::plan(const Tensor& source) {
  // Pooled outputs are usually 7, 14 or 28 bins square, and get tiles that divide them.
  const int64_t pixels = source.sizes[2] * source.sizes[3];
  const int tile_pixels = pixels % 49 == 0 && pixels <= int64_t{28} * 28 ? 49 : 64;
  const int64_t pixel_tiles = ceil_div(pixels, tile_pixels);
  const int64_t channel_tiles = ceil_div(source.sizes[1], kCopyChannels);
  const Grid grid{source.sizes[0] * channel_tiles * pixel_tiles, kCopyThreads};
  return {
      to_channels_last.with({.values = source.dtype, .tile_pixels = tile_pixels}, grid),
      {view_of<4>(source), nullptr, Divisor::of(source.sizes[3]), Divisor::of(pixel_tiles), Divisor::of(channel_tiles)},
      describe(source)};
}

Tensor ChannelsLastCopy::make(const Call& call) const {
  Tensor copy = dense;
  CopyParams completed = params;
  completed.destination = copy.data = call.workspaces(copy.bytes())[0];
  (*this)(call, completed);
  return copy;
}

}  // namespace jitops
