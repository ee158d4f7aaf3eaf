// Turns the scatter round for gather.cuh: lists, for each run of pixels, the shares that it receives. A thread owns a
// bin. ListShares runs twice, to count and then to fill, and in between PlaceLists finds room for each list.
#pragma once

#include "common/warp.cuh"
#include "roi_align_rotated/params.cuh"

namespace jitops::kernels::roi_align_rotated {

template <class Real>
struct ListShares {
  using Params = Listing;
  static constexpr int kThreads = kListThreads;
  static constexpr uint32 kNowhere = ~0U;

  struct Tap {
    uint32 pixel = kNowhere;
    float weight = 0;
  };
  using Taps = Tap[kMaxBinTaps];

  static void place_taps(const Roi<Real>& roi, int row, int column, Taps& taps) {
    const auto first_row = static_cast<uint32>(roi.image) * roi.rows.size;
#pragma unroll
    for (int sample = 0; sample < kMaxListedRatio * kMaxListedRatio; ++sample) {
      int rest = sample;
      const auto across = static_cast<Real>(peel(rest, kMaxListedRatio));
      const auto down = static_cast<Real>(rest);
      if (down >= roi.rows.samples || across >= roi.columns.samples) continue;
      const Point<Real> point{roi.columns.position(column, across), roi.rows.position(row, down)};
      roi.sample(point, [&](const Sample<Real>& vertical, const Sample<Real>& horizontal) {
        int tap = 4 * sample;
        for_each_neighbour<float>(vertical, horizontal, [&](int y, int x, float weight) {
          taps[tap++] = {((first_row + y) * roi.columns.size) + x, weight * static_cast<float>(roi.sample_weight())};
        });
      });
    }
  }

  // The first tap in each run makes the share for all of them.
  static bool leads(const Taps& taps, int tap) {
    bool is_first = taps[tap].pixel != kNowhere;
#pragma unroll
    for (int other = 0; other < kMaxBinTaps; ++other) {
      is_first &= other >= tap || taps[other].pixel / kRun != taps[tap].pixel / kRun;
    }
    return is_first;
  }

  static RunWeights weigh_run(const Taps& taps, int leader) {
    const uint32 start = taps[leader].pixel / kRun * kRun;
    RunWeights weights{};
#pragma unroll
    for (int tap = 0; tap < kMaxBinTaps; ++tap) {
#pragma unroll
      for (int pixel = 0; pixel < kRun; ++pixel) {
        if (tap >= leader && taps[tap].pixel == start + pixel) weights[pixel] += taps[tap].weight;
      }
    }
    return weights;
  }

  static void run(const Listing& listing) {
    const Problem& problem = listing.problem;
    const uint32 bin = (blockIdx.x * kThreads) + threadIdx.x;
    uint32 index = bin;
    const int column = peel(index, static_cast<int>(problem.pooled.size[3]));
    const int row = peel(index, static_cast<int>(problem.pooled.size[2]));
    if (index >= problem.pooled.size[0]) return;
    const pooling::Box<Real, kBoxColumns> box(problem, index);
    if (!box.is_usable) return;
    const Roi<Real> roi(problem, box.row);
    if (!roi.has_samples()) return;

    Taps taps;
    place_taps(roi, row, column, taps);
    uint32 places[kMaxBinTaps];
#pragma unroll
    for (int tap = 0; tap < kMaxBinTaps; ++tap) {
      places[tap] = leads(taps, tap) ? atomicAdd(&listing.lists[taps[tap].pixel / kRun].end, 1U) : kNowhere;
    }
    if (listing.sources == nullptr) return;
#pragma unroll
    for (int tap = 0; tap < kMaxBinTaps; ++tap) {
      if (places[tap] == kNowhere) continue;
      listing.sources[places[tap]] = bin * static_cast<uint32>(problem.pooled.size[1]);
      store_vector(listing.weights[places[tap]].item, weigh_run(taps, tap));
    }
  }
};

// A thread turns one count into an empty list.
struct PlaceLists {
  using Params = Listing;
  static constexpr int kThreads = kListThreads;

  static void run(const Listing& listing) {
    ShareList& list = listing.lists[(blockIdx.x * kThreads) + threadIdx.x];
    const uint32 count = list.end;
    const uint32 through = warp_running_sum(static_cast<int>(count));
    const uint32 before = lane_index() == kWarpSize - 1 && through > 0 ? atomicAdd(listing.total, through) : 0;
    const uint32 first = from_lane(before, kWarpSize - 1) + through - count;
    list = {first, first};
  }
};

}  // namespace jitops::kernels::roi_align_rotated
