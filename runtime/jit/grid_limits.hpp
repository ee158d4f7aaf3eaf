// What any GPU can launch.
#pragma once

#include <array>

#include "jit/backend.hpp"

namespace jitops {

inline constexpr int64_t kMaxThreads = 1024;

// Throws a value error unless any GPU could launch this.
Grid checked_grid(const std::array<int64_t, 3>& blocks, const std::array<int64_t, 3>& threads, int64_t shared_bytes);

}  // namespace jitops
