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
    static_assert(sizeof...(indices) == kRank);
    const int64 index[]{static_cast<int64>(indices)...};
    int64 total = 0;
#pragma unroll
    for (int dimension = 0; dimension < kRank; ++dimension) {
      check_index(index[dimension], size[dimension]);
      total += index[dimension] * stride[dimension];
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
    if (type == FloatType::float32) return this->template store<float>(static_cast<float>(value), indices...);
    if (type == FloatType::float64) return this->template store<double>(value, indices...);
    if (type == FloatType::float16) return this->template store<Half>(static_cast<float>(value), indices...);
    this->template store<BFloat16>(static_cast<float>(value), indices...);
  }

 private:
  // Reads along the last dimension. The branch is outside the loop so that the loads overlap.
  template <class Real, int kCount>
  void read_run(int64 start, Real (&values)[kCount]) const {
    const auto read_as = [&]<class T>(const T* first) {
#pragma unroll
      for (int index = 0; index < kCount; ++index)
        values[index] = static_cast<Real>(widen(first[index * this->stride[kRank - 1]]));
    };
    if (type == FloatType::float32) return read_as(static_cast<const float*>(this->data) + start);
    if (type == FloatType::float64) return read_as(static_cast<const double*>(this->data) + start);
    if (type == FloatType::float16) return read_as(static_cast<const Half*>(this->data) + start);
    read_as(static_cast<const BFloat16*>(this->data) + start);
  }
};

}  // namespace jitops::kernels
