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
  int lane_down;
  int lane_across;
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
    const uint32 per_block = kTeamBlockThreads >> params.shape.bits();
#pragma unroll 1
    for (uint32 first = blockIdx.x * per_block; first < teams; first += gridDim.x * per_block)
      visit(of_team(params, first + (threadIdx.x >> params.shape.bits()), teams));
  }

  static TeamMember of_team(const TeamParams& params, uint32 team, uint32 teams) {
    const View<4>& pooled = params.pooling.pooled;
    uint32 rest = smaller(team, teams - 1);
    const int column = params.columns.peel(rest);
    const int row = params.rows.peel(rest);
    // Channels come after bins, so that a warp's taps lie close together in one plane.
    const int first_channel = params.groups.peel(rest) * kChannels;
    if (params.large_rois != nullptr) rest = params.large_rois[1 + rest];
    const int lane = thread_index() & ((1 << params.shape.bits()) - 1);
    return {team < teams,
            lane >> params.shape.across_bits,
            lane & ((1 << params.shape.across_bits) - 1),
            row,
            column,
            first_channel,
            static_cast<int>(pooled.size[1]) - first_channel,
            pooled.address<T>(rest, first_channel, row, column),
            read_roi<Real>(params.pooling, rest)};
  }

  // Calls visit(member, address, weight) for the neighbours of this lane's samples, in each channel.
  template <class Visit>
  void for_each_tap(const TeamParams& params, const Visit& visit) const {
    if (!has_bin || !roi.has_samples) return;
    const View<4>& map = params.pooling.levels[roi.level].map;
    auto* corner = settled(map.address<T>(roi.image, first_channel, 0, 0));
    const SampleRange<Real> down = roi.rows.samples_of(row);
    const SampleRange<Real> across = roi.columns.samples_of(column);
#pragma unroll 1
    for (int a = lane_down; a < down.count; a += 1 << params.shape.down_bits) {
      const Sample<Real> sample_y = roi.rows.sample(row, down, a);
#pragma unroll 1
      for (int b = lane_across; b < across.count; b += 1 << params.shape.across_bits) {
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
    me.for_each_tap(params, [&](int member, const T* pixel, Wide<T> weight) {
      sums[member] = multiply_add(weight, widen(*pixel), sums[member]);
    });
#pragma unroll
    for (int member = 0; member < kChannels; ++member) {
      const Wide<T> sum = team_sum(sums[member], 1 << params.shape.bits());
      if (!me.has_bin || (me.lane_down | me.lane_across) != 0 || member >= me.channels) continue;
      const Wide<T> mean = me.roi.has_samples ? sum * static_cast<Wide<T>>(me.roi.sample_weight()) : me.roi.fill;
      me.pooled[member * static_cast<int>(params.pooling.pooled.stride[1])] = narrow<T>(mean);
    }
  }
};

// Calls visit(pixel, weight) for the neighbours of a bin's samples, from `index` on in steps of `step`. Samples that
// follow each other mostly share pixels, and such a pixel comes once, with their weights added.
template <class Sum, class Real, class Visit>
void for_each_merged_tap(const Axis<Real>& axis, int bin, int index, int step, const Visit& visit) {
  const SampleRange<Real> range = axis.samples_of(bin);
  const auto next_inside = [&] {
    Sample<Real> found{};
    for (; !found.inside && index < range.count; index += step) found = axis.sample(bin, range, index);
    return found;
  };
  Sample<Real> sample = next_inside();
  int pixel = 0;
  Sum owed = 0;  // to the pixel after that
#pragma unroll 1
  while (sample.inside || owed != 0) {
    pixel = owed != 0 ? pixel + 1 : sample.low;
    Sum weight = owed;
    for (owed = 0; sample.inside && sample.low == pixel; sample = next_inside()) {
      weight += 1 - static_cast<Sum>(sample.fraction);
      owed += static_cast<Sum>(sample.fraction);
    }
    visit(pixel, weight);
  }
}

// Adds atomically. A level's map holds sums of type Wide<T>, which start at zero.
template <class T, class Real, int kChannels>
struct TeamBackward {
  using Params = TeamParams;
  using Sum = Wide<T>;
  static constexpr int kThreads = kTeamBlockThreads;

  static void run(const Params& params) {
    TeamMember<T, Real, kChannels>::for_each(params, [&](const auto& me) { scatter(params, me); });
  }

  static void scatter(const Params& params, const TeamMember<T, Real, kChannels>& me) {
    Sum amounts[kChannels];
#pragma unroll
    for (int member = 0; member < kChannels; ++member) {
      const int offset = smaller(member, me.channels - 1) * static_cast<int>(params.pooling.pooled.stride[1]);
      amounts[member] = widen(me.pooled[offset]) * static_cast<Sum>(me.roi.sample_weight());
    }
    if (!me.has_bin || !me.roi.has_samples) return;
    const View<4>& map = params.pooling.levels[me.roi.level].map;
    Sum* corner = settled(map.address<Sum>(me.roi.image, me.first_channel, 0, 0));
    const auto add_row = [&](int y, Sum down) {
      for_each_merged_tap<Sum>(
          me.roi.columns, me.column, me.lane_across, 1 << params.shape.across_bits, [&](int x, Sum across) {
#pragma unroll
            for (int member = 0; member < kChannels; ++member) {
              if (member == 0 || member < me.channels)
                atomic_add(corner + map.offset_as<int>(0, member, y, x), down * across * amounts[member]);
            }
          });
    };
    for_each_merged_tap<Sum>(me.roi.rows, me.row, me.lane_down, 1 << params.shape.down_bits, add_row);
  }
};

}  // namespace jitops::kernels::roi_align
