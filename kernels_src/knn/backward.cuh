// The gradients of the squared distances. For a query q and its neighbour p, whose distance has the gradient g,
//
//   grad_queries[q] += 2 * g * (q - p),  grad_points[p] -= 2 * g * (q - p)
//
// An item is a run of queries: one on a GPU, and on the CPU a whole cloud, so that its sums have a fixed order.
#pragma once

#include "common/memory.cuh"
#include "shared/clouds/points.cuh"

namespace jitops::kernels::knn {

struct BackwardParams {
  View<3> grad_distances;
  View<3> queries;
  View<3> points;
  View<3> indices;
  View<3> grad_queries;  // has no data unless it is wanted
  View<3> point_sums;    // likewise; zeroed, and of the wide type
  int64 queries_per_item;
};

template <class T>
struct Backward {
  using Params = BackwardParams;
  using Real = Wide<T>;

  static void item(const Params& params, int64 item) {
    int64 cloud = item * params.queries_per_item;
    const int64 first = peel(cloud, params.queries.size[1]);
    for (int64 query = first; query < first + params.queries_per_item; ++query) add_query(params, cloud, query);
  }

  static void add_query(const Params& params, int64 cloud, int64 query) {
    const clouds::Point3<Real> centre = clouds::load_point<T>(params.queries, cloud, query);
    Real sums[3]{};
    for (int64 place = 0; place < params.indices.size[2]; ++place) {
      const int64 index = *params.indices.address<int64>(cloud, query, place);
      if (index < 0 || index >= params.points.size[1]) continue;
      const clouds::Point3<Real> point = clouds::load_point<T>(params.points, cloud, index);
      const Real weight = 2 * params.grad_distances.load<T>(cloud, query, place);
      const Real terms[]{weight * (centre.x - point.x), weight * (centre.y - point.y), weight * (centre.z - point.z)};
#pragma unroll
      for (int axis = 0; axis < 3; ++axis) {
        sums[axis] += terms[axis];
        if (params.point_sums.data != nullptr) {
          atomic_add(params.point_sums.address<Real>(cloud, index, axis), -terms[axis]);
        }
      }
    }
    if (params.grad_queries.data == nullptr) return;
#pragma unroll
    for (int axis = 0; axis < 3; ++axis) params.grad_queries.store<T>(sums[axis], cloud, query, axis);
  }
};

}  // namespace jitops::kernels::knn
