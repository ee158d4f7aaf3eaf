// Watches the launches of users' kernels, and compiles variants for the integers that stay the same.
#pragma once

#include <atomic>

#include "specialiser/slot.hpp"

namespace jitops::specialiser {

// The variant to launch on that GPU: a specialised one if any suits, or else `general`. It never waits.
Variant choose(const Variant& general, int device, const Launch& launch);

// For code that counts on what a variant would not inherit: an attribute, or how many blocks fit on the GPU at once.
void leave_alone(const Variant& general, int device);

// For tests and the benchmark.
inline std::atomic<int64_t> variant_count = 0;
inline std::atomic<int64_t> specialised_launch_count = 0;

}  // namespace jitops::specialiser
