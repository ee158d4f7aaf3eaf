// The tuned kernels that read the map. A team of kLanes threads owns one site, and a block's teams own a patch
// of places, so that most pixels come from the L1 cache. The work goes in rounds: each lane locates one
// sample, and then the team reads the corners of each in turn, with its lanes side by side along the channels.
//
// That cache delivers one word to each thread per cycle, and a shuffle takes the same path. So a sample
// travels between lanes in as few words as possible.
#pragma once

#include "common/warp.cuh"
#include "deformable/attention.cuh"
#include "deformable/convolution.cuh"
#include "deformable/launch_shapes.cuh"

namespace jitops::kernels::deformable {

// Where a sample's corners are.
struct Footprint {
  uint32 first;  // the offset of corner 0, wrapped around if that is outside the map
  uint32 shape;  // the map's width, above a bit for each corner that is inside

  [[nodiscard]] bool has(int corner) const { return (shape & (1U << corner)) != 0; }

  [[nodiscard]] int offset(int corner, uint32 stride) const {
    return static_cast<int>(first + (corner / 2 * (shape >> kCorners) * stride) + (corner % 2 * stride));
  }
};

// A lane takes kWidth channels at a time, and neighbouring teams take kHeads heads of one place.
template <int kThreads, int kKind, class T, int kSamples, int kChannels, int kWidth, int kLanes, int kHeads>
struct Team {
  using Values = Vector<float, kWidth>;
  static constexpr int kSteps = ceil_div(kChannels / kWidth, kLanes);
  static constexpr int kUnrolledTurns = larger(8 / kSteps, 1);
  // Waiting for pixels is what takes the time, so more warps are worth more than more registers.
  static constexpr int kBlocksPerProcessor = kSteps * kWidth <= 8 ? 4 : 2;

  const Sampling<kKind>& params;
  int lane = thread_index() % kLanes;
  int leader = thread_index() - lane;
  bool owns;  // a spare team repeats the last site, since its warp needs it, but stores nothing
  Site<int> site;
  const T* pixels;
  T* vectors[kSteps];

  explicit Team(const Sampling<kKind>& given) : params(given) {
    const uint32 team = threadIdx.x / kLanes;
    uint32 patch = blockIdx.x * kHeads;
    const auto head = static_cast<int>(params.heads.divisor.peel(patch) + (team % kHeads));
    const auto index = static_cast<int>((patch * (kThreads / kLanes / kHeads)) + (team / kHeads));
    owns = index < params.sites_per_head();
    site = params.visit(smaller(index, params.sites_per_head() - 1), head);
    pixels = settled(static_cast<const T*>(params.map.data) +
                     (params.map.template offset_as<int>(site.image, 0, head, 0) + channel(0)));
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
      vectors[step] = static_cast<T*>(params.vectors.data) +
                      (params.vector_offset(site, 0) + params.channel_offset(head, has(step) ? channel(step) : 0));
    }
  }

  [[nodiscard]] int channel(int step) const { return ((step * kLanes) + lane) * kWidth; }

  [[nodiscard]] bool has(int step) const {
    return (step + 1) * kLanes * kWidth <= kChannels || channel(step) < kChannels;
  }

  [[nodiscard]] T* vector(int sample, int step) const {
    return vectors[step] + (Points<kKind>::kSummed ? 0 : sample * static_cast<int>(params.vectors.stride[2]));
  }

  static constexpr int round_length(int first) {
    return kSamples % kLanes == 0 ? kLanes : smaller(kLanes, kSamples - first);
  }

  // This lane's sample, in the round that starts with `first`.
  [[nodiscard]] Sample<float, int> locate(int first) const {
    const int number = first + smaller(lane, round_length(first) - 1);
    return params.points.template locate<float, float>(site, number);
  }

  [[nodiscard]] Footprint footprint_of(const Sample<float, int>& sample) const {
    uint32 shape = static_cast<uint32>(sample.plane.width) << kCorners;
#pragma unroll
    for (int corner = 0; corner < kCorners; ++corner) shape |= sample.has(corner) ? 1U << corner : 0;
    return {static_cast<uint32>(sample.pixel(0)) * static_cast<uint32>(params.map.stride[1]), shape};
  }

  [[nodiscard]] float from_member(float own, int member) const { return from_lane(own, leader + member); }

  // Calls visit(step, corner, values) for those corners of a member's sample that are in the map.
  template <class Visit>
  void read_corners(Footprint own, int member, const Visit& visit) const {
    const Footprint footprint{from_lane(own.first, leader + member), from_lane(own.shape, leader + member)};
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
      if (!has(step)) continue;
      Packed<T, kWidth> loaded[kCorners];
#pragma unroll
      for (int corner = 0; corner < kCorners; ++corner) {
        const int offset = footprint.offset(corner, static_cast<uint32>(params.map.stride[1]));
        if (footprint.has(corner)) loaded[corner] = load_packed<kWidth>(pixels + (step * kLanes * kWidth) + offset);
      }
#pragma unroll
      for (int corner = 0; corner < kCorners; ++corner) {
        if (footprint.has(corner)) visit(step, corner, unpack<T, kWidth>(loaded[corner]));
      }
    }
  }
};

template <int kKind, class T, int kSamples, int kChannels, int kWidth, int kLanes, int kHeads>
struct TeamGather {
  using Params = Sampling<kKind>;
  static constexpr int kThreads = kGatherThreads;
  using Own = Team<kThreads, kKind, T, kSamples, kChannels, kWidth, kLanes, kHeads>;
  using Values = Own::Values;
  static constexpr int kBlocksPerProcessor = Own::kBlocksPerProcessor;

  static void flush(const Own& team, int sample, Values (&sums)[Own::kSteps]) {
#pragma unroll
    for (int step = 0; step < Own::kSteps; ++step) {
      if (team.owns && team.has(step)) store_streaming(team.vector(sample, step), sums[step]);
      sums[step] = {};
    }
  }

  static void run(const Params& params) {
    const Own team(params);
    Values sums[Own::kSteps]{};
#pragma unroll 1
    for (int first = 0; first < kSamples; first += kLanes) {
      const auto sample = team.locate(first);
      // An invalid plane has the first pixel for a corner, which carries NaN to the output.
      const Footprint footprint = sample.plane.is_valid() ? team.footprint_of(sample) : Footprint{0, 1};
      const float upper = sample.plane.is_valid() ? sample.row_weight(0) : quiet_nan<float>();
#pragma unroll Own::kUnrolledTurns
      for (int turn = 0; turn < Own::round_length(first); ++turn) {
        const float rows[]{team.from_member(upper, turn), team.from_member(sample.row_weight(1), turn)};
        const float across = team.from_member(sample.across, turn);
        const float weights[]{rows[0] * (1 - across), rows[0] * across, rows[1] * (1 - across), rows[1] * across};
        team.read_corners(footprint, turn, [&](int step, int corner, const Values& values) {
          add_scaled(sums[step], weights[corner], values);
        });
        if constexpr (!Points<kKind>::kSummed) flush(team, first + turn, sums);
      }
    }
    if constexpr (Points<kKind>::kSummed) flush(team, 0, sums);
  }
};

template <int kKind, class T, int kSamples, int kChannels, int kWidth, int kLanes, int kHeads>
struct TeamPointGradient {
  using Params = Sampling<kKind>;
  static constexpr int kThreads = kPointGradientThreads;
  using Own = Team<kThreads, kKind, T, kSamples, kChannels, kWidth, kLanes, kHeads>;
  using Values = Own::Values;
  using Dots = Vector<float, kCorners>;
  static constexpr int kBlocksPerProcessor = Own::kBlocksPerProcessor;
  static_assert(kLanes >= kCorners);

  static void load(const Own& team, int sample, Values (&grads)[Own::kSteps]) {
#pragma unroll
    for (int step = 0; step < Own::kSteps; ++step) {
      grads[step] = unpack<T, kWidth>(load_packed<kWidth>(team.vector(sample, step)));
    }
  }

  static Dots multiply(const Own& team, Footprint footprint, int member, const Values (&grads)[Own::kSteps]) {
    Dots dots{};
    team.read_corners(footprint, member, [&](int step, int corner, const Values& values) {
#pragma unroll
      for (int index = 0; index < kWidth; ++index) {
        dots[corner] = multiply_add(grads[step][index], values[index], dots[corner]);
      }
    });
    return dots;
  }

  // The team's total for corner `lane % 4`. Each of the first two stages halves what a lane still carries.
  static float total(int lane, const Dots& dots) {
    const auto exchange = [lane](float low, float high, int bit) {
      const bool is_high = (lane & bit) != 0;
      return (is_high ? high : low) + __shfl_xor_sync(kAllLanes, is_high ? low : high, bit);
    };
    const float upper = exchange(dots[0], dots[1], 1);
    const float lower = exchange(dots[2], dots[3], 1);
    float sum = exchange(upper, lower, 2);
#pragma unroll
    for (int bit = kCorners; bit < kLanes; bit *= 2) sum += __shfl_xor_sync(kAllLanes, sum, bit);
    return sum;
  }

  static void run(const Params& params) {
    __shared__ Dots totals[kThreads];
    const Own team(params);
    // Rotated, so that the teams of a warp write to different banks.
    const auto total_of = [&](int member) -> Dots& {
      return totals[team.leader + ((member + (team.leader / 8)) % kLanes)];
    };
    Values grads[Own::kSteps];
    if constexpr (Points<kKind>::kSummed) load(team, 0, grads);
#pragma unroll 1
    for (int first = 0; first < kSamples; first += kLanes) {
      const auto sample = team.locate(first);
      const Footprint footprint = team.footprint_of(sample);
#pragma unroll Own::kUnrolledTurns
      for (int turn = 0; turn < Own::round_length(first); ++turn) {
        if constexpr (!Points<kKind>::kSummed) load(team, first + turn, grads);
        const float sum = total(team.lane, multiply(team, footprint, turn, grads));
        if (team.lane < kCorners) total_of(turn)[team.lane] = sum;
      }
      __syncwarp();
      if (team.owns && team.lane < Own::round_length(first)) {
        params.points.store(team.site, first + team.lane, sample.plane, sample.gradient(total_of(team.lane)));
      }
      __syncwarp();
    }
  }
};

}  // namespace jitops::kernels::deformable
