#include "authoring/launch_limits.hpp"

namespace jitops::authoring {

bool is_small(const Tensor& tensor) { return fits_in_32_bits(tensor, {.overshoot = 1}); }

}  // namespace jitops::authoring
