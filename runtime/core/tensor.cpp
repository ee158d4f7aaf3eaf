#include "core/tensor.hpp"

#include <algorithm>
#include <cstdlib>
#include <limits>

#include "core/text.hpp"

namespace jitops {

std::string to_text(Device device) { return device.is_cuda ? concat("cuda:", device.index) : "cpu"; }

std::string shape_text(std::span<const int64_t> shape) { return concat("[", join(shape, ", "), "]"); }

bool Tensor::has_possible_size() const {
  constexpr int64_t kLargestBytes = int64_t{1} << 42;
  int64_t product = info(dtype).bytes;
  for (const int64_t size : shape()) {
    if (size < 0 || __builtin_mul_overflow(product, std::max<int64_t>(size, 1), &product)) return false;
  }
  return product <= kLargestBytes || elements() == 0;
}

void Tensor::lay_out(Layout layout) {
  int64_t stride = 1;
  const auto place = [&](int dimension) {
    strides[dimension] = stride;
    stride *= std::max<int64_t>(sizes[dimension], 1);
  };
  const bool channels_first = layout == Layout::contiguous || rank < 2;
  if (!channels_first) place(1);
  for (int dimension = rank - 1; dimension >= 0; --dimension) {
    if (channels_first || dimension != 1) place(dimension);
  }
}

bool Tensor::is_dense(Layout layout) const {
  Tensor dense = *this;
  dense.lay_out(layout);
  for (int dimension = 0; dimension < rank; ++dimension) {
    if (sizes[dimension] > 1 && strides[dimension] != dense.strides[dimension]) return false;
  }
  return true;
}

int Tensor::vector_width(int dimension, int limit) const {
  if (strides[dimension] != 1 && sizes[dimension] > 1) return 0;
  // The lowest bit set in any of these is the largest power of two that divides them all.
  uint64_t multiples = limit | sizes[dimension] | (reinterpret_cast<uintptr_t>(data) / info(dtype).bytes);
  for (int other = 0; other < rank; ++other) {
    if (other != dimension && sizes[other] > 1) multiples |= strides[other];
  }
  return static_cast<int>(multiples & -multiples);
}

bool fits_in_32_bits(std::span<const int64_t> sizes, std::span<const int64_t> strides, Indexing indexing) {
  double span = 1;
  for (size_t dimension = indexing.first_dimension; dimension < sizes.size(); ++dimension) {
    // A stride of 0 reaches nowhere, but the index along it must fit too.
    const double stride = std::max(std::abs(static_cast<double>(strides[dimension])), 1.0);
    span += static_cast<double>(std::max<int64_t>(sizes[dimension] - 1, 0) + indexing.overshoot) * stride;
  }
  return span * indexing.headroom < std::numeric_limits<int32_t>::max();
}

}  // namespace jitops
