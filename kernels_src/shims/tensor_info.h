// ATen's description of a strided tensor of any rank, which kernels take by value.
#pragma once

#include "shims/basics.h"

#define MAX_TENSORINFO_DIMS 25  // NOLINT(modernize-macro-to-enum): it is torch's macro

// NOLINTBEGIN(*-identifier-naming, *-non-private-member-*): the names are torch's
namespace at::cuda::detail {

template <class T, class Index>
struct TensorInfo {
  TensorInfo() = default;

  [[nodiscard]] bool isContiguous() const { return dims == 1 && strides[0] == 1; }

#ifdef JITOPS_HOST
  template <class Source>
  TensorInfo(T* first, int rank, const Source* given_sizes, const Source* given_strides) : data(first), dims(rank) {
    TORCH_CHECK(rank >= 0 && rank <= MAX_TENSORINFO_DIMS, "CUDA Tensors cannot have more than 25 dimensions");
    for (int dimension = 0; dimension < rank; ++dimension) {
      sizes[dimension] = static_cast<Index>(given_sizes[dimension]);
      strides[dimension] = static_cast<Index>(given_strides[dimension]);
    }
  }

  void reduceDim(int dimension) {
    TORCH_CHECK(dimension >= 0 && dimension < dims, "expected dim between 0 and dims - 1");
    sizes[dimension] = 1;
  }

  // Merges neighbours wherever the order of the elements stays the same, but leaves `kept` alone. Returns the new place
  // of that one, or -1 if there is none, or 0 if the tensor has shrunk to a point.
  int collapseDims(int kept = -1) {
    TORCH_CHECK(kept >= -1 && kept < dims, "expected excluded dim between -1 and dims - 1");
    int last = -1;
    int place_of_kept = -1;
    for (int dimension = 0; dimension < dims; ++dimension) {
      const Index size = sizes[dimension];
      const Index stride = strides[dimension];
      if (size == 1 && dimension != kept) continue;
      if (dimension != kept && last != place_of_kept && strides[last] == size * stride) {
        sizes[last] *= size;
      } else {
        sizes[++last] = size;
      }
      strides[last] = stride;
      if (dimension == kept) place_of_kept = last;
    }
    dims = last + 1;
    if (dims > 1 || (dims == 1 && sizes[0] != 1)) return place_of_kept;
    dims = 1;
    sizes[0] = strides[0] = 1;
    return 0;
  }
#endif

  T* data = nullptr;
  Index sizes[MAX_TENSORINFO_DIMS]{};
  Index strides[MAX_TENSORINFO_DIMS]{};
  int dims = 0;
};

// From an element's place in row-major order to its place in memory. A rank of -1 is read from the TensorInfo.
template <class T, class Index, int kRank>
struct IndexToOffset {
  static Index get(Index place, const TensorInfo<T, Index>& info) {
    Index offset = 0;
    for (int dimension = (kRank == -1 ? info.dims : kRank) - 1; dimension > 0; --dimension) {
      offset += place % info.sizes[dimension] * info.strides[dimension];
      place /= info.sizes[dimension];
    }
    return offset + (place * info.strides[0]);
  }
};

}  // namespace at::cuda::detail
// NOLINTEND(*-identifier-naming, *-non-private-member-*)
