#pragma once

#include "dispatch/family.hpp"
#include "shared/to_channels_last.cuh"

namespace jitops {

// A planned copy of a four-dimensional tensor, dense and channels-last, in a workspace.
struct ChannelsLastCopy : Launch<kernels::CopyParams> {
  kernels::CopyParams params;
  Tensor dense;  // with no data yet

  static Tensor describe(Tensor source);
  static bool serves(const Tensor& source);
  static ChannelsLastCopy plan(const Tensor& source);

  // Queues it, and returns the copy.
  [[nodiscard]] Tensor make(const Call& call) const;
};

}  // namespace jitops
