// How the tuned pooling kernels divide rois and channels among blocks.
#pragma once

#include "common/view.cuh"

namespace jitops::kernels::pooling {

// A block owns one roi and a slab of channels. Slabs are outermost in the grid, so that the blocks
// running together read the same few planes, and those stay in the L2 cache.
struct Slab {
  int roi;
  int first_channel;
  int channels;

  static Slab of_block(const View<4>& output, int slab_channels) {
    uint32 block = blockIdx.x;
    const auto roi = static_cast<int>(peel(block, static_cast<uint32>(output.size[0])));
    const int first_channel = static_cast<int>(block) * slab_channels;
    return {roi, first_channel, smaller(slab_channels, static_cast<int>(output.size[1]) - first_channel)};
  }
};

}  // namespace jitops::kernels::pooling
