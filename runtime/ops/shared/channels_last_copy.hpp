#pragma once

#include <optional>

#include "dispatch/call.hpp"

namespace jitops {

// Queues a dense channels-last copy of a four-dimensional tensor into a workspace. Returns nothing, having done
// nothing, if the tuned kernel that makes it cannot be used.
std::optional<Tensor> copy_to_channels_last(const Call& call, const Tensor& source);

}  // namespace jitops
