// What the host must know of the tuned kernels in order to count their blocks.
#pragma once

namespace jitops::kernels::deformable {

constexpr int gather_threads(bool large_patch) { return large_patch ? 512 : 320; }

// A block's threads take one each, or two.
inline constexpr int kBackwardSamples = 256;

}  // namespace jitops::kernels::deformable
