// How fast the squared distances change as the queries and points move along given directions:
//
//   tangent = 2 * (q - p) . (q' - p')
//
// It is the transpose of the backward pass, and so that pass's derivative. An item is one neighbour of one query.
#pragma once

#include "shared/clouds/points.cuh"

namespace jitops::kernels::knn {

struct TangentParams {
  View<3> queries;
  View<3> points;
  View<3> indices;
  View<3> query_directions;
  View<3> point_directions;
  View<3> tangents;
};

template <class T>
struct Tangent {
  using Params = TangentParams;

  static void item(const Params& params, int64 cloud) {
    const int64 place = peel(cloud, params.indices.size[2]);
    const int64 query = peel(cloud, params.indices.size[1]);
    const int64 index = *params.indices.address<int64>(cloud, query, place);
    Wide<T> sum = 0;
    if (index >= 0 && index < params.points.size[1]) {
      for (int axis = 0; axis < 3; ++axis) {
        sum +=
            (params.queries.load<T>(cloud, query, axis) - params.points.load<T>(cloud, index, axis)) *
            (params.query_directions.load<T>(cloud, query, axis) - params.point_directions.load<T>(cloud, index, axis));
      }
    }
    params.tangents.store<T>(2 * sum, cloud, query, place);
  }
};

}  // namespace jitops::kernels::knn
