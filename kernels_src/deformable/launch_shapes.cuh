// What the host must know of the tuned kernels in order to count their blocks.
#pragma once

namespace jitops::kernels::deformable {

// Four such blocks leave each thread 48 and 64 registers, which is what the two kernels need.
inline constexpr int kGatherThreads = 320;
inline constexpr int kPointGradientThreads = 256;

inline constexpr int kScatterThreads = 256;

inline constexpr int kTransposeThreads = 256;
inline constexpr int kTransposeSide = 64;

}  // namespace jitops::kernels::deformable
