// Deformable convolution in one kernel, for groups so small that columns and a matrix product cost more than they save.
// A block owns one group at a line of places, and keeps its filters in shared memory. A thread takes one place, and
// every few taps with all their channels and filters; the threads of a place then add up.
#pragma once

#include "common/warp.cuh"
#include "deform_conv2d/launch_shapes.cuh"
#include "shared/deformable/convolution.cuh"

namespace jitops::kernels::deformable {

// kFilters and kChannels are those of one group. Each run of kRun channels lies within one offset group.
template <class T, int kFilters, int kChannels, int kRun, int kTaps>
struct DirectConvolution {
  using Params = SmallConvolution;
  static constexpr int kThreads = kDirectThreads;
  static constexpr int kBlocksPerSm = kFilters <= 20 ? 5 : kFilters <= 32 ? 4 : 2;
  static constexpr int kThreadsPerPlace = kThreads / kDirectPlaces;
  static constexpr int kSteps = kChannels / kRun * kTaps;  // each is one tap of one run
  static constexpr int kBatch = smaller(kRun, 4);          // channels whose loads overlap
  using Responses = Vector<float, next_multiple(kFilters, kQuad)>;
  using Totals = float[kFilters][kDirectPlaces];
  using Bank = Responses[kChannels][kTaps];
  static constexpr int kSharedBytes = sizeof(Bank) + sizeof(Totals);

  static void load_bank(const Params& params, int group, Bank& bank) {
    params.weight.with_data([&](const auto* weight) {
#pragma unroll 4
      for (int element = thread_index(); element < kFilters * kChannels * kTaps; element += kThreads) {
        int filter = element;
        const int tap = peel(filter, kTaps);
        const int channel = peel(filter, kChannels);
        int row = tap;
        const int column = params.points.tap_columns.peel(row);
        const int offset = params.weight.offset_as<int>((group * kFilters) + filter, channel, row, column);
        bank[channel][tap][filter] = static_cast<float>(widen(weight[offset]));
      }
    });
  }

  // A sample's corners in the first channel of a run: their offsets, or -1 if outside, and their weights.
  struct Corners {
    int offsets[kCorners];
    float weights[kCorners];

    Corners(const View<4>& input, int image, int channel, const Sample<float, int>& sample) {
#pragma unroll
      for (int corner = 0; corner < kCorners; ++corner) {
        offsets[corner] =
            sample.has(corner) ? input.offset_as<int>(image, channel, sample.y(corner), sample.x(corner)) : -1;
        weights[corner] = sample.weight_inside(corner);
      }
    }
  };

  static void add_run(const View<4>& input, const Corners& corners, const Bank& bank, int first, int tap,
                      Responses& sums) {
#pragma unroll 1
    for (int begin = 0; begin < kRun; begin += kBatch) {
      const int count = kRun % kBatch == 0 ? kBatch : kRun - begin;
      T pixels[kBatch][kCorners]{};
#pragma unroll
      for (int member = 0; member < kBatch; ++member) {
        if (member >= count) continue;
        const T* plane = static_cast<const T*>(input.data) + ((begin + member) * static_cast<int>(input.stride[1]));
#pragma unroll
        for (int corner = 0; corner < kCorners; ++corner) {
          if (corners.offsets[corner] >= 0) pixels[member][corner] = plane[corners.offsets[corner]];
        }
      }
#pragma unroll
      for (int member = 0; member < kBatch; ++member) {
        if (member >= count) continue;
        float value = 0;
#pragma unroll
        for (int corner = 0; corner < kCorners; ++corner) {
          value = multiply_add(corners.weights[corner], widen(pixels[member][corner]), value);
        }
        const Responses& weights = bank[first + begin + member][tap];
#pragma unroll
        for (int filter = 0; filter < kFilters; ++filter)
          sums[filter] = multiply_add(value, weights[filter], sums[filter]);
      }
    }
  }

  // The threads of a place take turns, so the order is fixed.
  static void add_up(int member, int turn, const Responses& sums, Totals& totals) {
#pragma unroll 1
    for (int giver = 0; giver < kThreadsPerPlace; ++giver) {
      if (turn == giver) {
#pragma unroll
        for (int filter = 0; filter < kFilters; ++filter)
          totals[filter][member] = sums[filter] + (giver > 0 ? totals[filter][member] : 0);
      }
      __syncthreads();
    }
  }

  static void store(const Params& params, int image, int channel, int row, float total) {
    const int column = params.points.output_width.peel(row);
    if (params.bias.data != nullptr) total += params.bias.read<float>(channel);
    static_cast<T*>(params.output.data)[params.output.offset_as<int>(image, channel, row, column)] = narrow<T>(total);
  }

  static void run(const Params& params) {
    __shared__ Bank bank;
    __shared__ Totals totals;
    uint32 line = blockIdx.x;
    const int group = params.groups.divisor.peel(line);
    const int member = thread_index() % kDirectPlaces;
    const int turn = thread_index() / kDirectPlaces;
    const auto count = static_cast<int>(params.input.size[0] * params.places.size);
    const int index = (static_cast<int>(line) * kDirectPlaces) + member;
    int image = smaller(index, count - 1);
    const int place = params.places.peel(image);
    const auto channel_of = [&](int step) { return (group * kChannels) + (step / kTaps * kRun); };
    const auto site_of = [&](int step) {
      int head = channel_of(step);
      params.head_channels.peel(head);
      return Site<int>{image, place, head};
    };
    const auto read = [&](int step) { return params.points.read<float, float>(site_of(step), step % kTaps); };

    // Each point is read a step before it is needed.
    auto point = read(smaller(turn, kSteps - 1));
    load_bank(params, group, bank);
    __syncthreads();
    Responses sums{};
#pragma unroll 1
    for (int step = turn; step < kSteps; step += kThreadsPerPlace) {
      const Corners corners(params.input, image, channel_of(step),
                            params.points.locate(site_of(step), step % kTaps, point));
      if (step + kThreadsPerPlace < kSteps) point = read(step + kThreadsPerPlace);
      add_run(params.input, corners, bank, step / kTaps * kRun, step % kTaps, sums);
    }
    add_up(member, turn, sums, totals);
    if (index >= count) return;
#pragma unroll 1
    for (int filter = turn; filter < kFilters; filter += kThreadsPerPlace)
      store(params, image, (group * kFilters) + filter, place, totals[filter][member]);
  }
};

}  // namespace jitops::kernels::deformable
