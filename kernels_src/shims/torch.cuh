// What kernels use of ATen, c10 and THC.
#pragma once

#include "shims/halves.cuh"

// NOLINTBEGIN(*-identifier-naming, *-std-namespace-modification, *-macro-to-enum, *-macro-parentheses): the names are
// torch's
#define C10_DEVICE __device__
#define C10_HOST_DEVICE __host__ __device__
#define C10_WARP_SIZE 32
#define C10_LAUNCH_BOUNDS_1(threads) __launch_bounds__(threads)
#define C10_LAUNCH_BOUNDS_2(threads, blocks) __launch_bounds__(threads, blocks)
#define CUDA_KERNEL_ASSERT(condition) assert(condition)
#define CUDA_KERNEL_LOOP_TYPE(i, n, Index)                                              \
  for (long jitops_##i = long(blockIdx.x) * blockDim.x + threadIdx.x; jitops_##i < (n); \
       jitops_##i += long(blockDim.x) * gridDim.x)                                      \
    if (const Index i = jitops_##i; true)
#define CUDA_KERNEL_LOOP(i, n) CUDA_KERNEL_LOOP_TYPE(i, n, int)
#define TORCH_VERSION_MAJOR 2
#define TORCH_VERSION_MINOR 4

namespace c10 {
using Half = jitops::kernels::Float16<jitops::kernels::Half, true>;
using BFloat16 = jitops::kernels::Float16<jitops::kernels::BFloat16, true>;
namespace cuda::compat {
using ::abs, ::ceil, ::exp, ::floor, ::log, ::max, ::min, ::pow, ::rsqrt, ::sqrt, ::tanh;
}
}  // namespace c10

namespace std {
JITOPS_FLOAT_LIMITS(inline, inline, c10::Half, 65504.0F, 0x1p-14F, 0x1p-10F)
JITOPS_FLOAT_LIMITS(inline, inline, c10::BFloat16, 0x1.fep127F, 0x1p-126F, 0x1p-7F)
}  // namespace std

namespace at {

using namespace c10;
namespace native {}
namespace cuda {
namespace detail {}
template <class T>
constexpr T ATenCeilDiv(T a, T b) {
  return (a + b - 1) / b;
}
}  // namespace cuda

template <class T>
constexpr T ceil_div(T a, T b) {
  return (a + b - 1) / b;
}

template <class T>
constexpr T round_up(T a, T b) {
  return ceil_div(a, b) * b;
}

template <class T>
using opmath_type = std::conditional_t<jitops::kernels::kIsFloat16<T>, float, T>;

template <class T, bool kIsCuda>
using acc_type = std::conditional_t<std::is_integral_v<T> && !std::is_same_v<T, bool>, int64_t,
                                    std::conditional_t<!kIsCuda && std::is_same_v<T, float>, double, opmath_type<T>>>;

template <class T>
struct DefaultPtrTraits {
  using PtrType = T*;
};

template <class T>
struct RestrictPtrTraits {
  using PtrType = T* __restrict__;
};

// Only the host fills in `argument`, which is the accessor's place among the kernel's, counting from 1.
inline void check_accessor([[maybe_unused]] int argument, [[maybe_unused]] long index, [[maybe_unused]] long size) {
#if defined(JITOPS_DEBUG) || defined(JITOPS_EMULATOR)
  if (index >= 0 && index < size) return;
  constexpr const char* kFormat = "argument %d: index %ld is out of bounds for size %ld\n";
#ifdef JITOPS_EMULATOR
  static char message[128];
  message[__builtin_snprintf(message, sizeof message, kFormat, argument, index, size) - 1] = 0;
  jitops::kernels::emulator::machine->trap(message);
#else
  printf(kFormat, argument, index, size);
  __trap();
#endif
#endif
}

template <class T, size_t kRank, template <class> class Traits = DefaultPtrTraits, class Index = int64_t>
struct TensorAccessor {
  T* start;
  const Index* sizes_;
  const Index* strides_;
  int argument;

  [[nodiscard]] T* data() const { return start; }
  [[nodiscard]] Index size(Index dimension) const { return sizes_[dimension]; }
  [[nodiscard]] Index stride(Index dimension) const { return strides_[dimension]; }

  decltype(auto) operator[](Index index) const {
    check_accessor(argument, index, sizes_[0]);
    if constexpr (kRank == 1) {
      return start[index * strides_[0]];
    } else {
      return TensorAccessor<T, kRank - 1, Traits, Index>{start + (index * strides_[0]), sizes_ + 1, strides_ + 1,
                                                         argument};
    }
  }
};

template <class T, size_t kRank, template <class> class Traits = DefaultPtrTraits, class Index = int64_t>
struct GenericPackedTensorAccessor {
  T* start;
  Index sizes_[kRank];
  Index strides_[kRank];
  int argument;

  [[nodiscard]] T* data() const { return start; }
  [[nodiscard]] Index size(Index dimension) const { return sizes_[dimension]; }
  [[nodiscard]] Index stride(Index dimension) const { return strides_[dimension]; }

  decltype(auto) operator[](Index index) const {
    return TensorAccessor<T, kRank, Traits, Index>{start, sizes_, strides_, argument}[index];
  }
};

template <class T, size_t kRank, template <class> class Traits = DefaultPtrTraits, class Index = int64_t>
using PackedTensorAccessor = GenericPackedTensorAccessor<T, kRank, Traits, Index>;
template <class T, size_t kRank, template <class> class Traits = DefaultPtrTraits>
using PackedTensorAccessor32 = GenericPackedTensorAccessor<T, kRank, Traits, int32_t>;
template <class T, size_t kRank, template <class> class Traits = DefaultPtrTraits>
using PackedTensorAccessor64 = GenericPackedTensorAccessor<T, kRank, Traits, int64_t>;

}  // namespace at

namespace torch {
using namespace at;
}

namespace jitops::kernels {
template <class T, size_t kRank, template <class> class Traits, class Index>
inline constexpr ParameterCode kCodeOf<at::GenericPackedTensorAccessor<T, kRank, Traits, Index>> = {
    sizeof(Index) == 4 ? ParameterCode::accessor32 : ParameterCode::accessor64, kCodeOf<T>.number, kCodeOf<T>.bytes,
    kRank};
}  // namespace jitops::kernels

template <class T>
constexpr T THCCeilDiv(T a, T b) {
  return at::ceil_div(a, b);
}

// A template, so that a file may define its own.
template <int = 0>
void atomicAdd(int64_t* address, int64_t value) {
  atomicAdd(reinterpret_cast<unsigned long long*>(address), static_cast<unsigned long long>(value));
}

template <class T>
auto gpuAtomicAdd(T* address, decltype(T()) value) {
  return atomicAdd(address, value);
}

template <class T>
void gpuAtomicAddNoReturn(T* address, decltype(T()) value) {
  atomicAdd(address, value);
}

namespace at::native {
template <class T, class Index>
void fastAtomicAdd(T* tensor, Index index, decltype(Index()) /*elements*/, decltype(T()) value, bool /*fast*/) {
  gpuAtomicAdd(tensor + index, value);
}
}  // namespace at::native
// NOLINTEND(*-identifier-naming, *-std-namespace-modification, *-macro-to-enum, *-macro-parentheses)
