// Sorts each cloud into buckets. A block takes one cloud, and makes a counting sort of it in shared memory.
//
// The key is a point's cell. Space is halved 13 times, each time across the side that is then longest, so that cells
// are nearly cubes even in a flat scene. For a cube, the cells come in Morton order.
#pragma once

#include "common/block.cuh"
#include "shared/clouds/lanes.cuh"

namespace jitops::kernels::clouds {

template <class T>
struct Sort {
  using Params = SortParams;
  using Real = Wide<T>;
  static constexpr int kThreads = kSortThreads;
  static constexpr int kWarps = kThreads / kWarpSize;
  static constexpr int kCellBits = 13;
  static constexpr int kCellsPerThread = (1 << kCellBits) / kThreads;
  static constexpr int kStepBits = 8;
  static constexpr int kSteps = 1 << kStepBits;  // along each axis
  static constexpr int kLoadsInFlight = 4;

  struct Shared {
    union {
      int counts[1 << kCellBits];  // and then where each cell's next point goes
      Vector<int, kCellsPerThread> counts_of_thread[kThreads];
    };
    uint16 cell_bits[3][kSteps];  // what each step along each axis adds to a cell's number
    Box<Real> warp_boxes[kWarps];
    Box<Real> box;
    int warp_sums[kWarps];
  };

  static void run(const Params& params) {
    __shared__ Shared shared;
    const int count = static_cast<int>(params.points.size[1]);
    shared.counts_of_thread[thread_index()] = {};
    bound_a_sample(params, shared);
    const Point3<Real> low = shared.box.low;
    const Point3<Real> sides{shared.box.high.x - low.x, shared.box.high.y - low.y, shared.box.high.z - low.z};
    if (thread_index() < 3 * kSteps) {
      const int axis = thread_index() / kSteps;
      const int step = thread_index() % kSteps;
      shared.cell_bits[axis][step] = spread(step, axis, sides);
    }
    __syncthreads();

    const Point3<Real> scale{kSteps / sides.x, kSteps / sides.y, kSteps / sides.z};
    const auto counter_for = [&](const Point3<Real>& point) {
      const auto bits = [&](int axis, Real steps) {
        return shared.cell_bits[axis][static_cast<int>(least(greatest(steps, Real{0}), Real{kSteps - 1}))];
      };
      return &shared.counts[bits(0, (point.x - low.x) * scale.x) | bits(1, (point.y - low.y) * scale.y) |
                            bits(2, (point.z - low.z) * scale.z)];
    };
    for_points(params, [&](const Point3<Real>& point, int /*index*/) { atomicAdd(counter_for(point), 1); });
    __syncthreads();
    turn_counts_into_starts(shared);
    __syncthreads();

    Entry<Real>* const entries = params.sorted.entries_of<Real>(blockIdx.x);
    for_points(params, [&](const Point3<Real>& point, int index) {
      entries[atomicAdd(counter_for(point), 1)] = {point.is_finite() ? point : Point3<Real>::missing(),
                                                   static_cast<uint32>(index)};
    });
    const int padding = count + thread_index();
    if (padding < params.sorted.buckets * kBucketPoints) {
      entries[padding] = {Point3<Real>::missing(), static_cast<uint32>(padding)};
    }
  }

  // A sample saves a pass over the cloud, and tends to miss stray points, which would make every cell large. Points
  // outside its box go to the cells at the edge.
  static void bound_a_sample(const Params& params, Shared& shared) {
    const Point3<Real> point =
        load_point<T>(params.points, blockIdx.x, params.points.size[1] * thread_index() / kThreads);
    const Box<Real> own = point.is_finite() ? Box<Real>{point, point} : Box<Real>::empty();
    const Box<Real> box = block_box<kWarpSize>(team_box<kWarpSize>(own), shared.warp_boxes);
    if (thread_index() == 0) shared.box = box;
    __syncthreads();
  }

  // Deals out the bits of a step, highest first, to the halvings that cut its axis.
  static uint16 spread(int step, int axis, Point3<Real> sides) {
    int cell = 0;
    for (int halving = 0; halving < kCellBits; ++halving) {
      const int longest = sides.x >= sides.y && sides.x >= sides.z ? 0 : sides.y >= sides.z ? 1 : 2;
      sides = {longest == 0 ? sides.x / 2 : sides.x, longest == 1 ? sides.y / 2 : sides.y,
               longest == 2 ? sides.z / 2 : sides.z};
      cell *= 2;
      if (longest != axis) continue;
      step *= 2;
      cell += (step >> kStepBits) & 1;
    }
    return static_cast<uint16>(cell);
  }

  static void turn_counts_into_starts(Shared& shared) {
    Vector<int, kCellsPerThread> own = shared.counts_of_thread[thread_index()];
    int total = 0;
#pragma unroll
    for (const int count : own.item) total += count;
    int start = block_sum_before(total, shared.warp_sums);
#pragma unroll
    for (int& each : own.item) {
      const int count = each;
      each = start;
      start += count;
    }
    shared.counts_of_thread[thread_index()] = own;
  }

  template <class Visit>
  static void for_points(const Params& params, const Visit& visit) {
    const int count = static_cast<int>(params.points.size[1]);
    for (int first = thread_index(); first < count; first += kLoadsInFlight * kThreads) {
      Point3<Real> points[kLoadsInFlight];
#pragma unroll
      for (int item = 0; item < kLoadsInFlight; ++item) {
        points[item] = load_point<T>(params.points, blockIdx.x, smaller(first + (item * kThreads), count - 1));
      }
#pragma unroll
      for (int item = 0; item < kLoadsInFlight; ++item) {
        if (const int index = first + (item * kThreads); index < count) visit(points[item], index);
      }
    }
  }
};

}  // namespace jitops::kernels::clouds
