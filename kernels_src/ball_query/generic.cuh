// Ball query: the first k points, in index order, whose squared distance d from the query has
//
//   min_radius ** 2 <= d < radius ** 2,  or d = 0
//
// and then -1. An item is one query.
#pragma once

#include "shared/clouds/search.cuh"

namespace jitops::kernels::ball_query {

using namespace clouds;

struct BallSearch : Search {
  double min_radius;
  double radius;
  int most_hits;  // for the kernel that uses buckets
};

template <class Real>
struct Ball {
  Real inner;
  Real outer;  // never 0, so that any point in the ball is below it

  explicit Ball(const BallSearch& search)
      : inner(square(search.min_radius)), outer(larger(square(search.radius), bit_cast<Real>(Bits<Real>{1}))) {}

  [[nodiscard]] bool contains(Real distance) const { return distance < outer && (distance >= inner || distance == 0); }

 private:
  static Real square(double radius) { return static_cast<Real>(radius) * static_cast<Real>(radius); }
};

template <class T>
struct Generic {
  using Params = BallSearch;
  using Real = Wide<T>;

  static void item(const Params& params, int64 cloud) {
    const int query = peel(cloud, params.query_count());
    const Point3<Real> centre = load_point<T>(params.queries, cloud, query);
    const Ball<Real> ball(params);
    int found = 0;
    for (int index = 0; index < params.point_count() && found < params.k(); ++index) {
      const Point3<Real> point = load_point<T>(params.points, cloud, index);
      if (is_well_beyond(point, centre, ball.outer) || !ball.contains(distance(point, centre))) continue;
      *params.indices.address<int64>(cloud, query, found++) = index;
    }
    while (found < params.k()) *params.indices.address<int64>(cloud, query, found++) = -1;
  }
};

}  // namespace jitops::kernels::ball_query
