// Tensors as kernels receive them.
#pragma once

#include "common/floats.cuh"

namespace jitops::kernels {

// Does nothing unless JITOPS_DEBUG is set.
inline void check_index([[maybe_unused]] int64 index, [[maybe_unused]] int64 size) {
#if defined(JITOPS_DEBUG) && defined(__CUDA_ARCH__)
  if (index >= 0 && index < size) return;
  printf("jitops: index %ld is out of bounds for size %ld\n", index, size);
  __trap();
#elif defined(JITOPS_DEBUG) && defined(JITOPS_EMULATOR)
  if (index < 0 || index >= size) emulator::machine->trap("an index is out of bounds");
#endif
}

// The element type belongs to the kernel, not the view, so that the host fills one struct for all types.
template <int kRank>
struct View {
  void* data;
  int64 size[kRank];
  int64 stride[kRank];

  template <class... Indices>
  [[nodiscard]] int64 offset(Indices... indices) const {
    return offset_as<int64>(indices...);
  }

  // In 32 bits, where the host has checked that they suffice, each dimension is one instruction instead of five.
  template <class Index, class... Indices>
  [[nodiscard]] Index offset_as(Indices... indices) const {
    static_assert(sizeof...(indices) == kRank);
    const Index index[]{static_cast<Index>(indices)...};
    Index total = 0;
#pragma unroll
    for (int dimension = 0; dimension < kRank; ++dimension) {
      check_index(index[dimension], size[dimension]);
      total += index[dimension] * static_cast<Index>(stride[dimension]);
    }
    return total;
  }

  template <class T, class... Indices>
  [[nodiscard]] T* address(Indices... indices) const {
    return static_cast<T*>(data) + offset(indices...);
  }

  template <class T, class... Indices>
  [[nodiscard]] Wide<T> load(Indices... indices) const {
    return widen(*address<T>(indices...));
  }

  template <class T, class... Indices>
  void store(Wide<T> value, Indices... indices) const {
    *address<T>(indices...) = narrow<T>(value);
  }
};

enum class FloatType : uint8 { float16, bfloat16, float32, float64 };

// For small inputs such as boxes, where a branch per load costs less than four times the variants.
template <int kRank>
struct AnyFloatView : View<kRank> {
  FloatType type;

  template <class Real, class... Indices>
  [[nodiscard]] Real read(Indices... indices) const {
    Real value[1];
    read_run(this->offset(indices...), value);
    return value[0];
  }

  template <class Real, int kCount>
  void read_row(int64 row, Real (&values)[kCount]) const {
    read_run(this->offset(row, 0), values);
  }

  template <class Real, class... Indices>
  void write(Real value, Indices... indices) const {
    write_at(value, this->offset(indices...));
  }

  template <class Real, class Index>
  [[nodiscard]] Real read_at(Index offset) const {
    return with_data([&](const auto* first) { return static_cast<Real>(widen(first[offset])); });
  }

  template <class Real, class Index>
  void write_at(Real value, Index offset) const {
    with_data([&]<class T>(T* first) { first[offset] = narrow<T>(static_cast<Wide<T>>(value)); });
  }

  // Returns visit(data), with the pointer's true type.
  template <class Visit>
  auto with_data(const Visit& visit) const {  // NOLINT(*-use-nodiscard): a visitor may return nothing
    if (type == FloatType::float32) return visit(static_cast<float*>(this->data));
    if (type == FloatType::float64) return visit(static_cast<double*>(this->data));
    if (type == FloatType::float16) return visit(static_cast<Half*>(this->data));
    return visit(static_cast<BFloat16*>(this->data));
  }

 private:
  // Reads along the last dimension. The branch is outside the loop so that the loads overlap.
  template <class Real, int kCount>
  void read_run(int64 start, Real (&values)[kCount]) const {
    with_data([&](const auto* first) {
#pragma unroll
      for (int index = 0; index < kCount; ++index)
        values[index] = static_cast<Real>(widen(first[start + (index * this->stride[kRank - 1])]));
    });
  }
};

}  // namespace jitops::kernels
