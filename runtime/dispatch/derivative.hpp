// Reads the rules of a derivative, such as
//
//   input = roi_align_backward(grad_output, boxes, N, H, W, channels_last=input.is_channels_last, ...)
//
// docs/contributing/derivatives.md has the grammar, and jitops/derivative.h the form that front ends get.
#pragma once

#include <span>

#include "dispatch/operator.hpp"
#include "jitops/derivative.h"

namespace jitops {

// They last for good. The first call reads those of every built-in operator, and throws if one is malformed.
std::span<const jitops_rule> rules_of(const Operator& op);

}  // namespace jitops
