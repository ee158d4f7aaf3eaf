// What a launch of a user's kernel must stay within.
#pragma once

#include "core/tensor.hpp"
#include "jit/grid_limits.hpp"

namespace jitops::authoring {

// Whether offsets within the tensor fit in 32 bits.
bool is_small(const Tensor& tensor);

}  // namespace jitops::authoring
