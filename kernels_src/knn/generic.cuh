// The k points nearest to each query, by squared distance and then by index. A point at no finite distance is not a
// neighbour, and places left over get an infinite distance and the index -1.
//
// An item is one query, which keeps its neighbours so far in a heap with the furthest on top.
#pragma once

#include "shared/clouds/search.cuh"

namespace jitops::kernels::knn {

using namespace clouds;

struct NeighbourSearch : Search {
  View<3> distances;
  void* heaps;              // for the generic kernel: k keys for each query
  bool queries_are_points;  // for the kernel that uses buckets
};

// Every point at a finite distance comes before this.
template <class Real>
Ranked<Real> no_neighbour() {
  return {0, bits_of(infinity<Real>())};
}

template <class T>
void store_neighbour(const NeighbourSearch& search, int64 cloud, int64 query, int place, const Ranked<Wide<T>>& key) {
  using Real = Wide<T>;
  search.distances.store<T>(bit_cast<Real>(key.rank), cloud, query, place);
  *search.indices.address<int64>(cloud, query, place) = key < no_neighbour<Real>() ? static_cast<int64>(key.index) : -1;
}

template <class T>
struct Generic {
  using Params = NeighbourSearch;
  using Real = Wide<T>;
  using Key = Ranked<Real>;

  static void replace_top(Key* heap, int size, Key key) {
    int place = 0;
    for (int child = 1; child < size; child = (2 * place) + 1) {
      if (child + 1 < size && heap[child] < heap[child + 1]) ++child;
      if (!(key < heap[child])) break;
      heap[place] = heap[child];
      place = child;
    }
    heap[place] = key;
  }

  static void item(const Params& params, int64 cloud) {
    const int k = params.k();
    Key* const heap = static_cast<Key*>(params.heaps) + (cloud * k);
    const int query = peel(cloud, params.query_count());
    const Point3<Real> centre = load_point<T>(params.queries, cloud, query);
    Key top = no_neighbour<Real>();
    for (int place = 0; place < k; ++place) heap[place] = top;
    for (int index = 0; index < params.point_count(); ++index) {
      const Point3<Real> point = load_point<T>(params.points, cloud, index);
      if (is_well_beyond(point, centre, bit_cast<Real>(top.rank))) continue;
      const Key key{static_cast<uint32>(index), bits_of(distance(point, centre))};
      if (!(key < top)) continue;
      replace_top(heap, k, key);
      top = heap[0];
    }
    for (int place = k - 1; place >= 0; --place) {
      store_neighbour<T>(params, cloud, query, place, heap[0]);
      replace_top(heap, place, heap[place]);
    }
  }
};

}  // namespace jitops::kernels::knn
