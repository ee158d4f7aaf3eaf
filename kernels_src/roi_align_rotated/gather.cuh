// roi_align_rotated's backward pass as a gather, from the lists of shares.cuh and a dense channels-last gradient.
// A block owns a tile of pixels in 32 cells of channels; a warp owns a run of those pixels, and a lane one cell.
// Each pixel is written once, so the map needs no zero-fill and no atomics.
#pragma once

#include "roi_align_rotated/cells.cuh"

namespace jitops::kernels::roi_align_rotated {

template <class T, bool kPackedMap>
struct GatherBackward {
  using Params = Listing;
  static constexpr int kThreads = kBlockThreads;
  static constexpr int kBlocksPerSm = 5;
  static constexpr int kPixels = kTileRuns * kRun;
  static constexpr int kWidth = kCellChannels<T>;
  static constexpr int kInFlight = 4;
  static constexpr int kOwnShares = 128;  // the most that a warp adds up alone
  using Run = Vector<Cell<T>, kRun>;

  struct Shared {
    Cell<T> totals[kPixels][pitch_of(kWarpSize)];
    RunWeights weights[kTileRuns][kWarpSize];
  };

  // Adds up 32 shares in every `step`. Zero weights are skipped, so that an infinity reaches only its own pixels.
  static Run sum_shares(const Listing& listing, ShareList list, int step, const T* grad, Shared& shared) {
    RunWeights* const weights = shared.weights[warp_index()];
    Run sums{};
#pragma unroll 1
    for (uint32 first = list.first; first < list.end; first += step) {
      const auto count = static_cast<int>(smaller<uint32>(list.end - first, kWarpSize));
      const uint32 source = listing.sources[first + smaller(lane_index(), count - 1)];
      weights[lane_index()] = lane_index() < count ? listing.weights[first + lane_index()] : RunWeights{};
      __syncwarp();
#pragma unroll 1
      for (int done = 0; done < count; done += kInFlight) {
        Packed<T, kWidth> bins[kInFlight];
#pragma unroll
        for (int share = 0; share < kInFlight; ++share) {
          bins[share] = load_packed<kWidth>(grad + from_lane(source, done + share));
        }
#pragma unroll
        for (int share = 0; share < kInFlight; ++share) {
          const RunWeights weight = weights[done + share];
#pragma unroll
          for (int pixel = 0; pixel < kRun; ++pixel) {
            if (weight[pixel] != 0) add_scaled(sums[pixel], weight[pixel], unpack<T, kWidth>(bins[share]));
          }
        }
      }
      __syncwarp();
    }
    return sums;
  }

  // Where rois pile up, one warp would take far longer than all the rest. So the block shares out what is left.
  static void add_long_list(const Listing& listing, int run, ShareList list, const T* grad, Shared& shared) {
    list.first += kOwnShares + ((warp_index() + run) % kTileRuns * kWarpSize);
    if (list.first >= list.end) return;
    const Run sums = sum_shares(listing, list, kThreads, grad, shared);
#pragma unroll
    for (int item = 0; item < kRun * kWidth; ++item) {
      atomic_add(&shared.totals[(run * kRun) + (item / kWidth)][lane_index()][item % kWidth],
                 sums[item / kWidth][item % kWidth]);
    }
  }

  static void store_tile(const View<4>& map, uint32 tile, int first_channel, int channels, const Shared& shared) {
    constexpr int kGroups = kThreads / kPixels;
    const Spot spot = Spot::of<kPackedMap>(threadIdx.x, kGroups, kPixels);
    uint32 image = (tile * kPixels) + spot.place;
    const int pixel = peel(image, static_cast<int>(map.size[2] * map.size[3]));
    if (image >= map.size[0]) return;
    const Planes<T, kPackedMap> planes(map, image, first_channel, channels);
    const int offset = kPackedMap ? pixel * static_cast<int>(map.size[1]) : pixel;
#pragma unroll
    for (int step = 0; step < kWarpSize / kGroups; ++step) {
      const int group = spot.group + (step * kGroups);
      if (group < planes.groups()) planes.store(group, offset, shared.totals[spot.place][group]);
    }
  }

  static void run(const Listing& listing) {
    __shared__ Shared shared;
    const View<4>& map = listing.problem.map;
    const auto all_channels = static_cast<int>(map.size[1]);
    uint32 tile = blockIdx.x;
    const int first_channel = peel(tile, ceil_div(all_channels, kWarpSize * kWidth)) * kWarpSize * kWidth;
    const int channels = smaller(kWarpSize * kWidth, all_channels - first_channel);
    // Lanes past the last cell repeat it.
    const T* grad = settled(static_cast<const T*>(listing.problem.pooled.data) + first_channel +
                            smaller(lane_index() * kWidth, channels - kWidth));

    const ShareList* const lists = listing.lists + (tile * kTileRuns);
    const ShareList own = lists[warp_index()];
    const ShareList any = lists[lane_index() % kTileRuns];
    const uint32 long_lists = ballot(lane_index() < kTileRuns && any.end - any.first > kOwnShares);
    const Run sums =
        sum_shares(listing, {own.first, smaller(own.end, own.first + kOwnShares)}, kWarpSize, grad, shared);
#pragma unroll
    for (int pixel = 0; pixel < kRun; ++pixel) shared.totals[(warp_index() * kRun) + pixel][lane_index()] = sums[pixel];
    __syncthreads();
    for (uint32 rest = long_lists; rest != 0; rest &= rest - 1) {
      add_long_list(listing, lowest_bit(rest), lists[lowest_bit(rest)], grad, shared);
    }
    if (long_lists != 0) __syncthreads();
    store_tile(map, tile, first_channel, channels, shared);
  }
};

}  // namespace jitops::kernels::roi_align_rotated
