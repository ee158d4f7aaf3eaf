// A cloud sorted in space, so that a search can pass over most of it.
//
// A bucket is 32 neighbouring points, one for each lane of a warp, and a group is 32 buckets. Each has a bounding box.
// How well the points are sorted decides only the speed: no result depends on their order.
#pragma once

#include "shared/clouds/points.cuh"

namespace jitops::kernels::clouds {

inline constexpr int kBucketPoints = kWarpSize;
inline constexpr int kGroupBuckets = kWarpSize;
inline constexpr int kSortThreads = 1024;
inline constexpr int kBoundThreads = 256;

// A point that is not finite is stored as missing, and so is the padding of the last bucket.
template <class Real>
struct alignas(16) Entry {
  Point3<Real> point;
  uint32 index;
};

template <class Real>
struct alignas(16) Box {
  Point3<Real> low, high;

  static Box empty() {
    const Real far = infinity<Real>();
    return {{far, far, far}, {-far, -far, -far}};
  }

  // Missing points have no part in a box.
  [[nodiscard]] Box with(const Box& other) const {
    return {{least(low.x, other.low.x), least(low.y, other.low.y), least(low.z, other.low.z)},
            {greatest(high.x, other.high.x), greatest(high.y, other.high.y), greatest(high.z, other.high.z)}};
  }

  // No point in the box is nearer than this.
  [[nodiscard]] Real distance_to(const Point3<Real>& point) const {
    return distance(point, {least(greatest(point.x, low.x), high.x), least(greatest(point.y, low.y), high.y),
                            least(greatest(point.z, low.z), high.z)});
  }

  // To the furthest corner.
  [[nodiscard]] Real reach_from(const Point3<Real>& point) const {
    return distance(Point3<Real>{},
                    {greatest(point.x - low.x, high.x - point.x), greatest(point.y - low.y, high.y - point.y),
                     greatest(point.z - low.z, high.z - point.z)});
  }
};

// Of a batch of clouds.
struct Buckets {
  void* entries;
  void* boxes;  // for each cloud, those of its buckets and then those of its groups
  int buckets;  // in each cloud
  int groups;

  template <class Real>
  [[nodiscard]] Entry<Real>* entries_of(int64 cloud) const {
    return static_cast<Entry<Real>*>(entries) + (cloud * buckets * kBucketPoints);
  }

  template <class Real>
  [[nodiscard]] Box<Real>* bucket_boxes(int64 cloud) const {
    return static_cast<Box<Real>*>(boxes) + (cloud * (buckets + groups));
  }

  template <class Real>
  [[nodiscard]] Box<Real>* group_boxes(int64 cloud) const {
    return bucket_boxes<Real>(cloud) + buckets;
  }
};

struct SortParams {
  View<3> points;
  Buckets sorted;
};

}  // namespace jitops::kernels::clouds
