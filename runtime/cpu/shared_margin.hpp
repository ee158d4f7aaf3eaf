// The part of a kernel's dynamic shared memory that its launch has not asked for.
#pragma once

#include <cstdint>
#include <span>

namespace jitops::cpu {

// Zeroes the first `bytes`, and fills the rest with a pattern that is a NaN in every float type.
void mark_margin(std::span<char> dynamic_shared, int64_t bytes);

// Throws a `device` error if the pattern has changed.
void check_margin(std::span<const char> dynamic_shared, int64_t bytes);

}  // namespace jitops::cpu
