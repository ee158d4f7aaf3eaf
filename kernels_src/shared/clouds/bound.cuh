// Finds the boxes around buckets and groups. A block takes one group, and a team of eight lanes one bucket.
#pragma once

#include "shared/clouds/lanes.cuh"

namespace jitops::kernels::clouds {

template <class Real>
struct Bound {
  using Params = Buckets;
  static constexpr int kThreads = kBoundThreads;
  static constexpr int kLanes = kThreads / kGroupBuckets;

  static void run(const Buckets& sorted) {
    __shared__ Box<Real> bucket_boxes[kGroupBuckets];
    uint32 cloud = blockIdx.x;
    const int group = peel(cloud, sorted.groups);
    const int bucket = (group * kGroupBuckets) + (thread_index() / kLanes);
    const int member = thread_index() % kLanes;
    Box<Real> box = Box<Real>::empty();
    if (bucket < sorted.buckets) {
#pragma unroll
      for (int place = 0; place < kBucketPoints; place += kLanes) {
        const Entry<Real> entry = sorted.entries_of<Real>(cloud)[(bucket * kBucketPoints) + place + member];
        box = box.with({entry.point, entry.point});
      }
    }
    box = team_box<kLanes>(box);
    if (bucket < sorted.buckets && member == 0) sorted.bucket_boxes<Real>(cloud)[bucket] = box;
    box = block_box<kLanes>(box, bucket_boxes);
    if (thread_index() == 0) sorted.group_boxes<Real>(cloud)[group] = box;
  }
};

}  // namespace jitops::kernels::clouds
