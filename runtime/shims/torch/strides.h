// What sizes and strides say about a tensor's arrangement in memory.
#pragma once

#include "shims/torch/containers.h"
#include "shims/torch/device.h"

namespace jitops::ext {

// The dimension that is `step` places from the fastest one, in a channels-last tensor.
inline int channels_last_dimension(int step, int rank) { return step == 0 ? 1 : step == rank - 1 ? 0 : rank - step; }

inline int rank_of(c10::MemoryFormat channels_last) { return channels_last == c10::MemoryFormat::ChannelsLast ? 4 : 5; }

JITOPS_LAZY [[gnu::noinline]] bool is_dense_channels_last(const jitops_ext_tensor& tensor) {
  int64_t expected = 1;
  for (int step = 0; step < tensor.rank; ++step) {
    const int dimension = channels_last_dimension(step, tensor.rank);
    if (tensor.sizes[dimension] != 1 && tensor.strides[dimension] != expected) return false;
    expected *= tensor.sizes[dimension];
  }
  return true;
}

// Whether the strides rise in that order, gaps or not. A tensor that could be either counts as contiguous.
JITOPS_LAZY [[gnu::noinline]] bool is_ordered_channels_last(const jitops_ext_tensor& tensor) {
  if (tensor.elements == 0 || tensor.strides[1] == 0) return false;
  int64_t spanned = 0;
  for (int step = 0; step < tensor.rank; ++step) {
    const int dimension = channels_last_dimension(step, tensor.rank);
    if (tensor.strides[dimension] < spanned || (dimension == 0 && spanned == tensor.strides[1])) return false;
    spanned = tensor.strides[dimension] * tensor.sizes[dimension];
  }
  return true;
}

// Whether some order of the dimensions is contiguous.
JITOPS_LAZY [[gnu::noinline]] bool is_dense(const jitops_ext_tensor& tensor) {
  if (tensor.is_contiguous != 0) return true;
  for (int64_t covered = 1; covered != tensor.elements;) {
    int next = 0;
    while (next < tensor.rank && (tensor.sizes[next] < 2 || tensor.strides[next] != covered)) ++next;
    if (next == tensor.rank) return false;
    covered *= tensor.sizes[next];
  }
  return true;
}

// Whether the strides are those of a new tensor, even in dimensions of size 1.
JITOPS_LAZY bool has_default_strides(const jitops_ext_tensor& tensor) {
  int64_t expected = 1;
  for (int dimension = tensor.rank - 1; dimension >= 0; --dimension) {
    if (tensor.strides[dimension] != expected) return false;
    expected *= tensor.sizes[dimension];
  }
  return true;
}

}  // namespace jitops::ext

namespace c10 {

JITOPS_LAZY DimVector contiguous_strides(IntArrayRef sizes) {
  DimVector strides(sizes.size(), 1);
  for (size_t next = sizes.size(); next > 1; --next) {
    strides[next - 2] = strides[next - 1] * std::max<int64_t>(sizes[next - 1], 1);
  }
  return strides;
}

}  // namespace c10
