// Outputs that start at something other than zero, as in `-> (y: T[N] = -inf)`.
#pragma once

#include "dispatch/call.hpp"

namespace jitops::authoring {

// Throws a value error if no call could give the output its initial value.
void check_initial_value(const Parameter& output);

// `memory` is dense: the output, or the float32 sums that stand for it.
void fill_with_initial_value(const Call& call, const Parameter& output, const Tensor& memory, bool keeps_extremes);

Variant fill_variant();

}  // namespace jitops::authoring
