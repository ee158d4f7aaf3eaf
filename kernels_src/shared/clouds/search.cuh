// What the searches for neighbours have in common.
#pragma once

#include "shared/clouds/buckets.cuh"

namespace jitops::kernels::clouds {

inline constexpr int kSearchThreads = 128;
inline constexpr int kSearchWarps = kSearchThreads / kWarpSize;

// The most neighbours that a warp keeps in its registers.
inline constexpr int kMostKeys = 1024;

struct Search {
  View<3> queries;
  View<3> points;
  View<3> indices;
  Buckets sorted;           // for the kernels that use them
  uint32 blocks_per_cloud;  // for the tuned kernels

  [[nodiscard]] int query_count() const { return static_cast<int>(queries.size[1]); }
  [[nodiscard]] int point_count() const { return static_cast<int>(points.size[1]); }
  [[nodiscard]] int k() const { return static_cast<int>(indices.size[2]); }
};

// A warp's share of a search: its cloud, and the first of its queries.
struct Share {
  uint32 cloud;
  int query;

  Share(const Search& search, uint32 block, int warp, int queries_per_warp = 1)
      : cloud(block / search.blocks_per_cloud),
        query(((static_cast<int>(block % search.blocks_per_cloud) * kSearchWarps) + warp) * queries_per_warp) {}
};

}  // namespace jitops::kernels::clouds
