#pragma once

#include <vector>

#include "jit/kernel.hpp"

namespace jitops::extension {

// The kernels with which the table sorts items of these sizes. Throws a value error for sizes that it cannot sort.
std::vector<Variant> sort_variants(int key_bytes, int value_bytes);

}  // namespace jitops::extension
