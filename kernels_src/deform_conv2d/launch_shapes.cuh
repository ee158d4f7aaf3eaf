// What the host must know of the tuned kernels in order to count their blocks.
#pragma once

namespace jitops::kernels::deformable {

inline constexpr int kDirectPlaces = 64;
inline constexpr int kDirectThreads = 3 * kDirectPlaces;

inline constexpr int kTransposeThreads = 256;
inline constexpr int kTransposeSide = 64;

}  // namespace jitops::kernels::deformable
