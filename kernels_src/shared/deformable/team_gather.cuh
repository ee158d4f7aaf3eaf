// A team of kLanes threads owns one site, and a block's teams own a patch of places, so that most pixels come from the
// L1 cache. The work goes in rounds: each lane locates one sample, and then the team reads the corners of each in turn,
// with its lanes side by side along the channels. Where a head is wide, blockIdx.y picks a slice of its channels.
//
// That cache's data path is the limit, and shuffles take it too, a word at a time. So samples travel between lanes
// through shared memory, which broadcasts several words at once.
#pragma once

#include "common/warp.cuh"
#include "shared/deformable/attention.cuh"
#include "shared/deformable/convolution.cuh"
#include "shared/deformable/corner_offsets.cuh"
#include "shared/deformable/launch_shapes.cuh"

namespace jitops::kernels::deformable {

// A lane takes kWidth channels kSteps times, and neighbouring teams take kHeads heads of one place. kStride is that of
// pixels, or 0 if it is not a constant.
template <int kKind, class T, int kSamples, int kChannels, int kStride, int kWidth, int kLanes, int kSteps, int kHeads,
          bool kLargePatch>
struct TeamGather {
  using Params = Sampling<kKind>;
  static constexpr int kThreads = gather_threads(kLargePatch);
  // These leave each thread 40 and 48 registers: more warps hide more of the wait for pixels.
  static constexpr int kBlocksPerSm = kLargePatch ? 3 : 4;
  static constexpr int kSlice = kSteps * kLanes * kWidth;
  static constexpr int kUnrolledTurns = 8 / kSteps;
  using Values = Vector<float, kWidth>;
  using Weights = Vector<float, kCorners>;

  // Gaps put the teams of a warp on different banks.
  static constexpr uint32 spaced(uint32 thread) { return thread + (thread / 8); }
  static constexpr int kSharedBytes = spaced(kThreads) * (sizeof(CornerOffsets) + sizeof(Weights));

  struct Team {
    const Params& params;
    bool owns;  // a spare team repeats the last site, since its warp needs it, but stores nothing
    Site<int> site;
    const T* pixels;
    T* vectors[kSteps];
    Values sums[kSteps]{};

    explicit Team(const Params& given) : params(given) {
      const uint32 team = threadIdx.x / kLanes;
      uint32 patch = blockIdx.x * kHeads;
      const auto head = static_cast<int>(params.heads.divisor.peel(patch) + (team % kHeads));
      auto index = static_cast<int>((patch * (kThreads / kLanes / kHeads)) + (team / kHeads));
      owns = index < params.sites_per_head();
      if (!owns) index = params.sites_per_head() - 1;
      const int place = params.places.peel(index);
      site = {index, params.points.reorder(place, static_cast<int>(params.places.size)), head};
      pixels = settled(static_cast<const T*>(params.map.data) +
                       (params.map.template offset_as<int>(site.image, 0, head, 0) + channel(0)));
#pragma unroll
      for (int step = 0; step < kSteps; ++step) {
        vectors[step] = static_cast<T*>(params.vectors.data) +
                        (params.vector_offset(site, 0) + params.channel_offset(head, has(step) ? channel(step) : 0));
      }
    }

    static int channel(int step) {
      return static_cast<int>((kChannels > kSlice ? blockIdx.y * kSlice : 0) +
                              (((step * kLanes) + (threadIdx.x % kLanes)) * kWidth));
    }

    static bool has(int step) { return kChannels % kSlice == 0 || channel(step) < kChannels; }

    [[nodiscard]] uint32 stride() const { return kStride != 0 ? kStride : static_cast<uint32>(params.map.stride[1]); }

    // A constant stride goes into the load instruction.
    [[nodiscard]] const T* pixel(CornerOffsets corners, int corner) const {
      const int right = kStride != 0 ? corner % 2 : 0;
      return pixels + corners.offset(corner - right, stride()) + (int64{right} * kStride);
    }

    void add(CornerOffsets corners, Weights weights) {
#pragma unroll
      for (int step = 0; step < kSteps; ++step) {
        if (!has(step)) continue;
        // Adding zeros for the corners outside costs less than a branch around each.
        Packed<T, kWidth> loaded[kCorners]{};
#pragma unroll
        for (int corner = 0; corner < kCorners; ++corner) {
          if (corners.has(corner))
            loaded[corner] = load_packed<kWidth>(pixel(corners, corner) + (step * kLanes * kWidth));
        }
#pragma unroll
        for (int corner = 0; corner < kCorners; ++corner) {
          add_scaled(sums[step], weights[corner], unpack<T, kWidth>(loaded[corner]));
        }
      }
    }

    void flush(int sample) {
#pragma unroll
      for (int step = 0; step < kSteps; ++step) {
        if (owns && has(step))
          store_streaming(vectors[step] + (sample * static_cast<int>(params.vectors.stride[2])), sums[step]);
        sums[step] = {};
      }
    }
  };

  static constexpr int round_length(int first) {
    return kSamples % kLanes == 0 ? kLanes : smaller(kLanes, kSamples - first);
  }

  static void run(const Params& params) {
    __shared__ CornerOffsets offsets[spaced(kThreads)];
    __shared__ Weights weights[spaced(kThreads)];
    Team team(params);
    const auto lane = static_cast<int>(threadIdx.x % kLanes);
    const auto leader = static_cast<int>(spaced(threadIdx.x / kLanes * kLanes));
#pragma unroll 1
    for (int first = 0; first < kSamples; first += kLanes) {
      const int number = first + smaller(lane, round_length(first) - 1);
      const auto sample =
          params.points.locate(team.site, number, params.points.template read<float, float>(team.site, number));
      __syncwarp();
      offsets[leader + lane] = CornerOffsets::or_first_pixel(sample, team.stride());
      weights[leader + lane] = corner_weights(sample);
      __syncwarp();
#pragma unroll kUnrolledTurns
      for (int turn = 0; turn < round_length(first); ++turn) {
        team.add(offsets[leader + turn], weights[leader + turn]);
        if constexpr (!Points<kKind>::kSummed) team.flush(first + turn);
      }
    }
    if constexpr (Points<kKind>::kSummed) team.flush(0);
  }
};

}  // namespace jitops::kernels::deformable
