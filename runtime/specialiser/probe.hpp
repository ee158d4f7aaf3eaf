// Asks the compiler where a kernel's arguments have integers.
#pragma once

#include "cuda/backend.hpp"
#include "specialiser/slot.hpp"

namespace jitops::specialiser {

// Plain integers, bools and enums; the sizes and strides of accessors and TensorInfo; and all of those among the public
// fields of structs. Throws a `compile` or `unavailable` error, also if the kernel must not be compiled twice.
std::vector<Slot> find_slots(cuda::GpuBackend& backend, const Variant& general);

}  // namespace jitops::specialiser
