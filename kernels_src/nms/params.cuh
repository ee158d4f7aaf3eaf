// What the host passes to the GPU's two stages: rank.cuh sorts the boxes, and sweep.cuh suppresses them.
#pragma once

#include "nms/candidate.cuh"

namespace jitops::kernels::nms {

inline constexpr int kBlockThreads = kWarpSize * kWarpSize;
inline constexpr int kChunk = kBlockThreads;  // boxes settled by one sweep
inline constexpr int kMergeWays = kWarpSize;  // sorted runs joined by one merge

inline constexpr int kBucketThreads = 512;
inline constexpr int kBuckets = 251;  // a prime, so that labels such as image * 256 + class spread too
inline constexpr int kMostStretches = 256;

// What the host reads, in one word.
struct alignas(8) Census {
  uint32 largest;   // of the buckets' sizes
  uint32 is_mixed;  // whether any two labels differ
};

struct Tally {
  Census census;
  int sizes[kBuckets];
  int kept[kMostStretches];
};

// Carried from one kernel to the next. The last sorting pass clears it.
struct Progress {
  int64 kept;
  uint32 blocks_done;
  uint32 suppressed[kWarpSize];  // a bit for each box of the chunk that an earlier chunk suppresses
  Tally tally;                   // for by_label.cuh
};

struct Runs {
  void* keys;
  uint32* indices;
};

// Boxes in the precision of the arithmetic, and their labels if they have any.
struct BoxList {
  void* boxes;
  int64* labels;

  template <class Box>
  void put(int64 position, const Box& box, int64 label) const {
    static_cast<Box*>(boxes)[position] = box;
    if (labels != nullptr) labels[position] = label;
  }
};

struct RankParams {
  AnyFloatView<2> boxes;
  View<1> labels;
  AnyFloatView<1> scores;
  Rule rule;
  int count;
  int run_length;  // of the runs that this pass makes
  Runs from;
  Runs to;
  BoxList sorted;
  Progress* progress;
};

struct SweepParams {
  BoxList sorted;
  const uint32* order;
  int first;
  int count;  // boxes in this chunk
  Rule rule;
  BoxList kept;
  uint32* overlaps;  // [slice of 32 earlier boxes][box]
  Progress* progress;
  View<1> keep;  // the search ends when this is full
};

// A box of a bucket.
struct Member {
  int position;   // among the sorted boxes
  uint32 within;  // a bit for each earlier box of its slice of 32 that would suppress it
  bool is_alive;
};

// For by_label.cuh.
struct BucketParams {
  BoxList sorted;
  const uint32* order;
  int count;
  int stretch;  // a multiple of kBucketThreads
  Rule rule;
  uint8* buckets;  // of each sorted box, up to the end of the last stretch
  bool* is_kept;
  Member* members;  // bucket after bucket
  BoxList grouped;  // likewise
  Progress* progress;
  View<1> keep;  // has room for every box
};

}  // namespace jitops::kernels::nms
