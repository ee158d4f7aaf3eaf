// roi_align's average where a block for each roi would leave the GPU idle: few rois, few channels, or huge bins.
// A team of neighbouring lanes owns one bin in kChannels channels, and divides its samples.
#pragma once

#include "common/memory.cuh"
#include "common/warp.cuh"
#include "roi_align/params.cuh"

namespace jitops::kernels::roi_align {

template <class T, class Real, int kChannels>
struct TeamMember {
  bool has_bin;  // a lane past the last bin repeats it, since it must still shuffle
  int lane;
  int row;
  int column;
  int first_channel;
  int channels;
  T* pooled;
  Roi<Real> roi;

  // Blocks stride over the teams, whose number only the GPU may know.
  template <class Visit>
  static void for_each(const TeamParams& params, const Visit& visit) {
    const auto rois =
        params.large_rois != nullptr ? params.large_rois[0] : static_cast<uint32>(params.pooling.pooled.size[0]);
    const uint32 teams = rois * params.groups.value * params.rows.value * params.columns.value;
    const uint32 per_block = kTeamBlockThreads >> params.bits();
#pragma unroll 1
    for (uint32 first = blockIdx.x * per_block; first < teams; first += gridDim.x * per_block)
      visit(of_team(params, first + (threadIdx.x >> params.bits()), teams));
  }

  static TeamMember of_team(const TeamParams& params, uint32 team, uint32 teams) {
    const View<4>& pooled = params.pooling.pooled;
    uint32 rest = smaller(team, teams - 1);
    const int column = params.columns.peel(rest);
    const int row = params.rows.peel(rest);
    // Channels come after bins, so that a warp's taps lie close together in one plane.
    const int first_channel = params.groups.peel(rest) * kChannels;
    if (params.large_rois != nullptr) rest = params.large_rois[1 + rest];
    return {team < teams,
            thread_index() & ((1 << params.bits()) - 1),
            row,
            column,
            first_channel,
            static_cast<int>(pooled.size[1]) - first_channel,
            pooled.address<T>(rest, first_channel, row, column),
            read_roi<Real>(params.pooling, rest)};
  }

  // Calls visit(member, address, weight) for the neighbours of this lane's samples, in each channel.
  template <class Element, class Visit>
  void for_each_tap(const TeamParams& params, const Visit& visit) const {
    if (!has_bin || !roi.has_samples) return;
    const View<4>& map = params.pooling.levels[roi.level].map;
    auto* corner = settled(map.address<Element>(roi.image, first_channel, 0, 0));
    const SampleRange<Real> down = roi.rows.samples_of(row);
    const SampleRange<Real> across = roi.columns.samples_of(column);
#pragma unroll 1
    for (int a = lane >> params.across_bits; a < down.count; a += 1 << params.down_bits) {
      const Sample<Real> sample_y = roi.rows.sample(row, down, a);
#pragma unroll 1
      for (int b = lane & ((1 << params.across_bits) - 1); b < across.count; b += 1 << params.across_bits) {
        for_each_neighbour<Wide<T>>(sample_y, roi.columns.sample(column, across, b), [&](int y, int x, Wide<T> weight) {
#pragma unroll
          for (int member = 0; member < kChannels; ++member) {
            if (member == 0 || member < channels) visit(member, corner + map.offset_as<int>(0, member, y, x), weight);
          }
        });
      }
    }
  }
};

template <class T, class Real, int kChannels>
struct TeamForward {
  using Params = TeamParams;
  static constexpr int kBlocksPerSm = 8;
  static constexpr int kThreads = kTeamBlockThreads;

  static void run(const Params& params) {
    TeamMember<T, Real, kChannels>::for_each(params, [&](const auto& me) { pool(params, me); });
  }

  static void pool(const Params& params, const TeamMember<T, Real, kChannels>& me) {
    Wide<T> sums[kChannels]{};
    me.template for_each_tap<T>(params, [&](int member, const T* pixel, Wide<T> weight) {
      sums[member] = multiply_add(weight, widen(*pixel), sums[member]);
    });
#pragma unroll
    for (int member = 0; member < kChannels; ++member) {
      const Wide<T> sum = team_sum(sums[member], 1 << params.bits());
      if (!me.has_bin || me.lane != 0 || member >= me.channels) continue;
      const Wide<T> mean = me.roi.has_samples ? sum * static_cast<Wide<T>>(me.roi.sample_weight()) : me.roi.fill;
      me.pooled[member * static_cast<int>(params.pooling.pooled.stride[1])] = narrow<T>(mean);
    }
  }
};

// Adds atomically. A level's map holds sums of type Wide<T>, which start at zero.
template <class T, class Real, int kChannels>
struct TeamBackward {
  using Params = TeamParams;
  static constexpr int kThreads = kTeamBlockThreads;

  static void run(const Params& params) {
    TeamMember<T, Real, kChannels>::for_each(params, [&](const auto& me) { spread(params, me); });
  }

  static void spread(const Params& params, const TeamMember<T, Real, kChannels>& me) {
    Wide<T> amounts[kChannels];
#pragma unroll
    for (int member = 0; member < kChannels; ++member) {
      const int offset = smaller(member, me.channels - 1) * static_cast<int>(params.pooling.pooled.stride[1]);
      amounts[member] = widen(me.pooled[offset]) * static_cast<Wide<T>>(me.roi.sample_weight());
    }
    me.template for_each_tap<Wide<T>>(
        params, [&](int member, Wide<T>* sum, Wide<T> weight) { atomic_add(sum, weight * amounts[member]); });
  }
};

}  // namespace jitops::kernels::roi_align
