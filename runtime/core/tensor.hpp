#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>

#include "core/dtype.hpp"

namespace jitops {

inline constexpr int kMaxRank = 8;

// The widest load or store that a kernel makes, and so the most alignment that ever matters.
inline constexpr int kVectorBytes = 16;

struct Device {
  bool is_cuda = false;
  int index = 0;

  bool operator==(const Device&) const = default;
};

std::string to_text(Device device);

enum class Layout : uint8_t { contiguous, channels_last };

// A view of memory that someone else owns. Strides count elements and may be zero or negative.
struct Tensor {
  void* data = nullptr;
  Device device;
  Dtype dtype = Dtype::float32;
  int rank = 0;
  std::array<int64_t, kMaxRank> sizes{};
  std::array<int64_t, kMaxRank> strides{};

  [[nodiscard]] std::span<const int64_t> shape() const { return {sizes.data(), static_cast<size_t>(rank)}; }
  [[nodiscard]] int64_t elements() const {
    int64_t count = 1;
    for (const int64_t size : shape()) count *= size;
    return count;
  }
  [[nodiscard]] int64_t bytes() const { return elements() * info(dtype).bytes; }

  // Of [N, C, H, W]: the pixels, points or bins, whatever the number of channels.
  [[nodiscard]] int64_t places() const { return sizes[0] * sizes[2] * sizes[3]; }

  // False for shapes whose products would overflow, or that no address space could hold.
  [[nodiscard]] bool has_possible_size() const;

  // Gives the tensor the strides of a dense layout.
  void lay_out(Layout layout);
  [[nodiscard]] bool is_dense(Layout layout) const;

  // Whether the first element could start the widest access.
  [[nodiscard]] bool is_aligned() const { return reinterpret_cast<uintptr_t>(data) % kVectorBytes == 0; }

  // The most elements, up to `limit`, that one aligned access can take anywhere along `dimension`;
  // 0 if neighbours along it are not adjacent in memory.
  [[nodiscard]] int vector_width(int dimension, int limit) const;
  [[nodiscard]] bool has_vectors(int dimension, int width) const { return vector_width(dimension, width) == width; }
};

// How a kernel indexes a tensor with an `int`.
struct Indexing {
  int first_dimension = 0;  // it finds its place along earlier ones in 64 bits
  int overshoot = 0;        // it may work out offsets this many steps beyond the end of each dimension
  int headroom = 1;         // and numbers this many times as large, as when it rounds a count up to whole blocks
};

inline constexpr Indexing kWithinSlices{.first_dimension = 1};

// The guard of every kernel that indexes in 32 bits.
bool fits_in_32_bits(std::span<const int64_t> sizes, std::span<const int64_t> strides, Indexing indexing);

inline bool fits_in_32_bits(const Tensor& tensor, Indexing indexing = {}) {
  return fits_in_32_bits(tensor.shape(), tensor.strides, indexing);
}

inline bool fits_in_32_bits(int64_t count, Indexing indexing = {}) {
  return fits_in_32_bits({&count, 1}, std::array<int64_t, 1>{1}, indexing);
}

std::string shape_text(std::span<const int64_t> shape);

}  // namespace jitops
