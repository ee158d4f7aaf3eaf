// What the operators on point clouds share: their limits, sorting into buckets, and the grid of a search.
#pragma once

#include "dispatch/family.hpp"
#include "shared/clouds/search.cuh"

namespace jitops::clouds {

using kernels::clouds::Buckets;
using kernels::clouds::Search;

// Throws unless every index into the tensor, along that dimension, fits the kernels.
void check_point_count(const Arguments& arguments, std::string_view name, int dimension = 1);

// Of an operator that takes `queries`, `points` and `k`.
void check_search(const Arguments& arguments);

int bucket_count(const kernels::View<3>& points);

// Sorts a batch of clouds, none of them empty, into buckets.
class BucketSort {
 public:
  struct Result {
    Buckets sorted;
    void* spare;
  };

  BucketSort(const kernels::View<3>& points, Dtype dtype);

  [[nodiscard]] bool is_offered(const Call& call) const { return are_offered(call, sort_, bound_); }

  // The same allocation has `spare_bytes` more for each entry.
  Result operator()(const Call& call, size_t spare_bytes = 0) const;

 private:
  kernels::View<3> points_;
  size_t real_bytes_;
  Buckets shape_;
  Launch<kernels::clouds::SortParams> sort_;
  Launch<Buckets> bound_;
};

// How many of the k nearest or first each lane keeps.
int keys_per_lane(const Search& search);

inline bool keys_fit_a_warp(const Search& search) { return search.k() <= kernels::clouds::kMostKeys; }

inline int64_t total_queries(const Search& search) { return search.queries.size[0] * search.queries.size[1]; }

Grid search_grid(const Search& search, int queries_per_warp = 1);

// The plan of a search, which sorts the clouds first if it has a `sort`. Params derives from Search.
template <class Params>
struct SearchPlan {
  Launch<Params> search;
  std::optional<BucketSort> sort;

  [[nodiscard]] bool is_offered(const Call& call) const { return are_offered(call, search, sort); }

  void launch(const Call& call, const auto& problem) const {
    Params params = problem.params;
    params.blocks_per_cloud = static_cast<uint32_t>(search.grid.blocks / params.queries.size[0]);
    if (sort) params.sorted = (*sort)(call).sorted;
    search(call, params);
  }
};

}  // namespace jitops::clouds
