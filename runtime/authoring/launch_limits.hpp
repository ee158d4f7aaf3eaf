// What a launch of a user's kernel must stay within.
#pragma once

#include <array>

#include "core/tensor.hpp"
#include "jit/backend.hpp"

namespace jitops::authoring {

inline constexpr int64_t kMaxThreads = 1024;

// Throws a value error unless any GPU could launch this.
Grid checked_grid(const std::array<int64_t, 3>& blocks, const std::array<int64_t, 3>& threads, int64_t shared_bytes);

// Whether offsets within the tensor fit in 32 bits.
bool is_small(const Tensor& tensor);

}  // namespace jitops::authoring
