// What all of CUB's device-wide algorithms have in common.
#pragma once

#include "shims/algorithms/folds.h"
#include "shims/cub_device/types.h"

namespace jitops::algorithms {

// A call with no scratch memory only asks how much it needs. torch's allocator gives what it does need, but a block of
// no bytes might be a null pointer, and make the second call another question.
template <class Work>
cudaError_t cub_call(const void* scratch, size_t& scratch_bytes, int64_t count, cudaStream_t stream, Work work) {
  if (scratch == nullptr) {
    scratch_bytes = 1;
    return cudaSuccess;
  }
  TORCH_CHECK(count >= 0, "CUB: the number of items or segments is negative: ", count);
  Gpu gpu(stream);
  work(gpu);
  return cudaSuccess;
}

using Smaller = Least<Precedes>;
using Larger = Least<Reversed<Precedes>>;

// A kernel that named CUB's own operators would need its headers.
template <class Operator>
auto plain(Operator given) {
  if constexpr (std::is_same_v<Operator, cub::Sum>) {
    return Add{};
  } else if constexpr (std::is_same_v<Operator, cub::Min>) {
    return Smaller{};
  } else if constexpr (std::is_same_v<Operator, cub::Max>) {
    return Larger{};
  } else if constexpr (std::is_same_v<Operator, cub::Equality>) {
    return Equals{};
  } else {
    return given;
  }
}

// The type that CUB keeps totals in.
template <class Operator, class Initial, class In>
using TotalOf = ResultOf<Operator, Initial, ValueOf<In>>;

}  // namespace jitops::algorithms

// The parameters that start and end every algorithm, and its body, in which `gpu` is the machine.
#define JITOPS_SCRATCH void *scratch, size_t &scratch_bytes
#define JITOPS_STREAM cudaStream_t stream = nullptr, bool /*debug_synchronous*/ = false
#define JITOPS_CUB_CALL(count, ...)     \
  using namespace ::jitops::algorithms; \
  return cub_call(scratch, scratch_bytes, count, stream, [&](Gpu& gpu) { __VA_ARGS__; })
