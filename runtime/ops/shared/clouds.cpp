#include "ops/shared/clouds.hpp"

namespace jitops::clouds {
namespace {

using namespace kernels::clouds;

constinit TunedKernel<SortParams> sort{"shared/clouds/sort.cuh", "clouds::Sort"};
constinit TunedKernel<Buckets> bound{"shared/clouds/bound.cuh", "clouds::Bound"};

// With this limit, k and the number of points add up within an int.
constexpr int64_t kMaxNeighbours = kMaxPoints / 2;

}  // namespace

void check_point_count(const Arguments& arguments, std::string_view name, int dimension) {
  if (const int64_t count = arguments.tensor(name).sizes[dimension]; count > kMaxPoints) {
    fail(ErrorKind::value, name, " may have at most ", kMaxPoints, " points in a cloud, got ", count);
  }
}

void check_search(const Arguments& arguments) {
  check_point_count(arguments, "queries");
  check_point_count(arguments, "points");
  arguments.require_range("k", 0, kMaxNeighbours);
}

int bucket_count(const kernels::View<3>& points) { return static_cast<int>(ceil_div(points.size[1], kBucketPoints)); }

BucketSort::BucketSort(const kernels::View<3>& points, Dtype dtype)
    : points_(points),
      real_bytes_(info(widened(dtype)).bytes),
      shape_{.buckets = bucket_count(points), .groups = ceil_div(bucket_count(points), kGroupBuckets)},
      sort_(sort.with({dtype}, {points.size[0], kSortThreads})),
      bound_(bound.with({widened(dtype)}, {points.size[0] * shape_.groups, kBoundThreads})) {}

BucketSort::Result BucketSort::operator()(const Call& call, size_t spare_bytes) const {
  const bool is_double = real_bytes_ == sizeof(double);
  const size_t entry_count = points_.size[0] * shape_.buckets * kBucketPoints;
  const size_t box_count = points_.size[0] * (shape_.buckets + shape_.groups);
  const auto [entries, boxes, spare] =
      call.workspaces(entry_count * (is_double ? sizeof(Entry<double>) : sizeof(Entry<float>)),
                      box_count * (is_double ? sizeof(Box<double>) : sizeof(Box<float>)), entry_count * spare_bytes);
  const Buckets sorted{entries, boxes, shape_.buckets, shape_.groups};
  sort_(call, {points_, sorted});
  bound_(call, sorted);
  return {sorted, spare};
}

int keys_per_lane(const Search& search) {
  return static_cast<int>(std::bit_ceil<unsigned>(ceil_div(search.k(), kWarpSize)));
}

Grid search_grid(const Search& search, int queries_per_warp) {
  return {search.queries.size[0] * ceil_div(search.queries.size[1], kSearchWarps * queries_per_warp), kSearchThreads};
}

}  // namespace jitops::clouds
