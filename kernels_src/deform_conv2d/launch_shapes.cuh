// What the host must know of the tuned kernels in order to count their blocks.
#pragma once

namespace jitops::kernels::deformable {

inline constexpr int kDirectPlaces = 64;
inline constexpr int kDirectThreads = 3 * kDirectPlaces;

inline constexpr int kImplicitTileWidth = 16;
inline constexpr int kCrewWarps = 2;
inline constexpr int kImplicitResidentThreads = 512;  // of an SM, which leaves each 128 registers

// The channels of a pixel that lie together in the implicit product's copy of the input: one sector of a cache line.
inline constexpr int kBundleChannels = 8;

inline constexpr int kTransposeThreads = 256;
inline constexpr int kTransposeSide = 64;

}  // namespace jitops::kernels::deformable
