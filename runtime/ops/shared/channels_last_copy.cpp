#include "ops/shared/channels_last_copy.hpp"

#include "dispatch/kernel_arguments.hpp"
#include "shared/to_channels_last.cuh"

namespace jitops {
namespace {

constinit Kernel to_channels_last{"shared/to_channels_last.cuh", "ToChannelsLast"};

}  // namespace

std::optional<Tensor> copy_to_channels_last(const Call& call, const Tensor& source) {
  using kernels::ceil_div;
  using kernels::Divisor;
  Tensor dense = source;
  dense.lay_out(Layout::channels_last);
  if (source.elements() == 0 || !source.has_small_slices() || !dense.has_small_slices()) return std::nullopt;

  // Pooled outputs are usually 7, 14 or 28 bins square, and get tiles that divide them.
  const int64_t pixels = source.sizes[2] * source.sizes[3];
  const int tile_pixels = pixels % 49 == 0 && pixels <= int64_t{28} * 28 ? 49 : 64;
  const int64_t pixel_tiles = ceil_div(pixels, tile_pixels);
  const int64_t channel_tiles = ceil_div(source.sizes[1], kernels::kCopyChannels);
  const Grid grid{source.sizes[0] * channel_tiles * pixel_tiles, kernels::kCopyThreads};
  const Variant variant = to_channels_last(source.dtype, tile_pixels);
  if (!call.can_use(variant, grid)) return std::nullopt;

  dense.data = call.workspaces(dense.bytes())[0];
  const kernels::CopyParams params{view_of<4>(source), dense.data, Divisor::of(source.sizes[3]),
                                   Divisor::of(pixel_tiles), Divisor::of(channel_tiles)};
  call.backend.launch(variant, grid, &params);
  return dense;
}

}  // namespace jitops
