// A body sees the dimensions that `...` stands for as one, so a kernel serves tensors of every rank.
#pragma once

#include "dispatch/call.hpp"

namespace jitops::authoring {

// A view of the tensor if its strides allow, as with torch's reshape, and otherwise a copy.
Tensor merged_input(const Call& call, const Parameter& parameter, const Tensor& tensor);

// Always a view. Throws a value error for a caller's own output that allows none.
Tensor merged_output(const Parameter& parameter, const Tensor& tensor);

Variant copy_variant();

}  // namespace jitops::authoring
