// torch's small helpers for device code: bounds, tests of numbers, loads and conversions.
#pragma once

#include "shims/numeric_limits.cuh"
#include "shims/torch.cuh"

// NOLINTBEGIN(*-identifier-naming, *-reserved-identifier, *-macro-parentheses): the names are torch's
// clang-format off
namespace c10 {

// A bool's byte may hold any number.
JITOPS_YIELDING(class T) T load(const void* address, None...) {
  if constexpr (jitops::shared::kIsSame<T, bool>) return *static_cast<const uint8_t*>(address) != 0;
  else return *static_cast<const T*>(address);
}
JITOPS_YIELDING(class T) T load(const T* address, None...) { return c10::load<T>(static_cast<const void*>(address)); }

// A negative float reaches uint8_t by wrapping.
JITOPS_YIELDING(class To, class From) To convert(From value, None...) {
  if constexpr (jitops::shared::kIsSame<To, uint8_t>) return static_cast<To>(static_cast<int64_t>(value));
  else return static_cast<To>(value);
}

}  // namespace c10

namespace at {

// One class, so that the name is not ambiguous where both namespaces are open.
using std::numeric_limits;

JITOPS_YIELDING(class T) bool _isnan(T value, None...) { return isnan(value); }
JITOPS_YIELDING(class T) bool _isinf(T value, None...) { return isinf(value); }

namespace cuda::detail {
inline constexpr int CUDA_NUM_THREADS = 1024;
}

}  // namespace at

// clang-format on
// NOLINTEND(*-identifier-naming, *-reserved-identifier, *-macro-parentheses)
