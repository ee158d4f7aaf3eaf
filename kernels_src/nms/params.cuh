// What the host passes to the GPU's two stages: rank.cuh sorts the boxes, and sweep.cuh suppresses them.
#pragma once

#include "nms/boxes.cuh"

namespace jitops::kernels::nms {

inline constexpr int kBlockThreads = kWarpSize * kWarpSize;
inline constexpr int kChunk = kBlockThreads;  // boxes settled by one sweep
inline constexpr int kMergeWays = kWarpSize;  // sorted runs joined by one merge

// Carried from one sweep to the next. The last sorting pass clears it.
struct Progress {
  int64 kept;
  uint32 blocks_done;
  uint32 suppressed[kWarpSize];  // a bit for each box of the chunk that an earlier chunk suppresses
};

struct Runs {
  void* keys;
  uint32* indices;
};

struct RankParams {
  AnyFloatView<2> boxes;
  AnyFloatView<1> scores;
  int count;
  int run_length;  // of the runs that this pass makes
  Runs from;
  Runs to;
  void* sorted_boxes;
  Progress* progress;
};

struct SweepParams {
  const void* sorted_boxes;
  const uint32* order;
  int first;
  int count;  // boxes in this chunk
  Rule rule;
  void* kept_boxes;
  uint32* overlaps;  // [slice of 32 earlier boxes][box]
  Progress* progress;
  View<1> keep;
};

}  // namespace jitops::kernels::nms
