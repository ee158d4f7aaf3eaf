// Deformable convolution as an implicit matrix product, in float32. With few filters, writing the columns out and
// reading them back costs more than the product does, so here they go no further than shared memory.
//
// A warp owns two rows of a tile, and all the filters. Each step takes one tap of one bundle of channels: every lane
// locates one place's sample, pairs of lanes read its corners, and then each lane multiplies eight places by an eighth
// of the filters. A crew of warps covers the tile. Where tiles are too few to fill the GPU, a block has several crews,
// which divide the bundles and add up their sums at the end.
#pragma once

#include "common/warp.cuh"
#include "deform_conv2d/launch_shapes.cuh"
#include "shared/deformable/convolution.cuh"
#include "shared/deformable/corner_offsets.cuh"

namespace jitops::kernels::deformable {

// kFilters is 32 or 64, and may exceed the real number. kCrews divides the number of bundles. With kTwoHeads, each
// half of a bundle has offsets of its own.
template <int kFilters, int kCrews, bool kTwoHeads>
struct ImplicitProduct {
  using Params = ImplicitConvolution;
  using Quad = Vector<float, kQuad>;
  static constexpr int kCrewThreads = kCrewWarps * kWarpSize;
  static constexpr int kThreads = kCrews * kCrewThreads;
  static constexpr int kBlocksPerSm = kImplicitResidentThreads / kThreads;
  static constexpr int kRowQuads = kImplicitTileWidth / kQuad;
  static constexpr int kFilterQuads = kFilters / kQuad;
  static constexpr int kFilterTeams = kWarpSize / kRowQuads;
  static constexpr int kOwnFilters = kFilters / kFilterTeams;
  static constexpr int kFetches = ceil_div(kBundleChannels * kFilterQuads, kCrewThreads);
  static constexpr int kHeads = kTwoHeads ? 2 : 1;

  // The spare quad puts the two lanes of a pair on different banks.
  using Columns = Quad[kBundleChannels][(kWarpSize / kQuad) + 1];
  using Bank = Quad[kBundleChannels * kFilterQuads];
  using Sums = Quad[kOwnFilters][2];

  struct CrewRoom {
    Bank banks[2];  // by turns, so that a step needs one barrier
    Columns columns[kCrewWarps];
  };

  static int crew() { return kCrews == 1 ? 0 : thread_index() / kCrewThreads; }
  static int thread_in_crew() { return kCrews == 1 ? thread_index() : thread_index() % kCrewThreads; }

  struct Step {
    int bundle = 0;
    int tap = 0;

    [[nodiscard]] Step next(int taps) const {
      return tap + 1 < taps ? Step{bundle, tap + 1} : Step{bundle + kCrews, 0};
    }
  };

  static void fetch_bank(const Params& params, Step step, int taps, Quad (&quads)[kFetches]) {
    const auto filters = static_cast<int>(params.output.size[1]);
#pragma unroll
    for (int fetch = 0; fetch < kFetches; ++fetch) {
      const int index = (fetch * kCrewThreads) + thread_in_crew();
      const int channel = (step.bundle * kBundleChannels) + (index / kFilterQuads);
      const int filter = smaller(index % kFilterQuads * kQuad, filters - kQuad);
      if (index < kBundleChannels * kFilterQuads)
        quads[fetch] =
            *reinterpret_cast<const Quad*>(params.bank + ((((channel * taps) + step.tap) * filters) + filter));
    }
  }

  // Both lanes of a pair read both of their samples, half a bundle each.
  static void sample(const float* bundle, const Sample<float, int> (&samples)[1], Columns& columns) {
    const Sample<float, int>& own = samples[0];
    const auto own_corners = CornerOffsets::of(own, kBundleChannels);
    const int half = lane_index() % 2;
    Quad pixels[2][kCorners]{};
#pragma unroll
    for (int which = 0; which < 2; ++which) {
      const CornerOffsets corners{__shfl_sync(kAllLanes, own_corners.first, which, 2),
                                  __shfl_sync(kAllLanes, own_corners.shape, which, 2)};
#pragma unroll
      for (int corner = 0; corner < kCorners; ++corner) {
        const float* left = bundle + corners.offset(corner & 2, kBundleChannels);
        if (corners.has(corner))
          pixels[which][corner] = *reinterpret_cast<const Quad*>(left + (corner % 2 * kBundleChannels));
      }
    }
    Quad values[2]{};
#pragma unroll
    for (int item = 0; item < 2 * kCorners; ++item) {
      const int which = item % 2;
      const int corner = item / 2;
      add_scaled(values[which], __shfl_sync(kAllLanes, own.weight_inside(corner), which, 2), pixels[which][corner]);
    }
#pragma unroll
    for (int member = 0; member < kQuad; ++member) {
      auto* pairs = reinterpret_cast<Vector<float, 2>*>(columns[(half * kQuad) + member]);
      pairs[lane_index() / 2] = {values[0][member], values[1][member]};
    }
  }

  // A lane reads both halves for its own place.
  static void sample(const float* bundle, const Sample<float, int> (&samples)[2], Columns& columns) {
    Quad pixels[2][kCorners]{};
#pragma unroll
    for (int item = 0; item < 2 * kCorners; ++item) {
      const int half = item / kCorners;
      const int corner = item % kCorners;
      const auto corners = CornerOffsets::of(samples[half], kBundleChannels);
      if (corners.has(corner))
        pixels[half][corner] =
            *reinterpret_cast<const Quad*>(bundle + corners.offset(corner, kBundleChannels) + (half * kQuad));
    }
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      Quad values{};
#pragma unroll
      for (int corner = 0; corner < kCorners; ++corner)
        add_scaled(values, samples[half].weight_inside(corner), pixels[half][corner]);
#pragma unroll
      for (int member = 0; member < kQuad; ++member)
        columns[(half * kQuad) + member][lane_index() / kQuad][lane_index() % kQuad] = values[member];
    }
  }

  static int own_filter(int number) {
    return ((((number / kQuad) * kFilterTeams) + (lane_index() / kRowQuads)) * kQuad) + (number % kQuad);
  }

  static void start_at_bias(const Params& params, Sums& sums) {
    params.bias.with_data([&](const auto* biases) {
#pragma unroll
      for (int number = 0; number < kOwnFilters; ++number) {
        const int filter = smaller(own_filter(number), static_cast<int>(params.bias.size[0]) - 1);
        const auto bias = static_cast<float>(widen(biases[params.bias.offset_as<int>(filter)]));
        sums[number][0] = sums[number][1] = {bias, bias, bias, bias};
      }
    });
  }

  static void multiply(const Columns& columns, const Bank& bank, Sums& sums) {
#pragma unroll
    for (int channel = 0; channel < kBundleChannels; ++channel) {
      const Quad upper = columns[channel][lane_index() % kRowQuads];
      const Quad lower = columns[channel][kRowQuads + (lane_index() % kRowQuads)];
#pragma unroll
      for (int first = 0; first < kOwnFilters; first += kQuad) {
        const Quad weights = bank[(channel * kFilterQuads) + (own_filter(first) / kQuad)];
#pragma unroll
        for (int member = 0; member < kQuad; ++member) {
          add_scaled(sums[first + member][0], weights[member], upper);
          add_scaled(sums[first + member][1], weights[member], lower);
        }
      }
    }
  }

  // The first crew gets the totals, in a fixed order. The banks carry them, a filter at a time.
  static void add_up(CrewRoom (&rooms)[kCrews], Sums& sums) {
#pragma unroll
    for (auto& rows : sums) {
      __syncthreads();
#pragma unroll
      for (int row = 0; row < 2; ++row) rooms[crew()].banks[row][thread_in_crew()] = rows[row];
      __syncthreads();
      if (crew() > 0) continue;
#pragma unroll
      for (int item = 2; item < 2 * kCrews; ++item)
        add_scaled(rows[item % 2], 1.0F, rooms[item / 2].banks[item % 2][thread_index()]);
    }
  }

  static void store(const Params& params, int image, int top, int left, const Sums& sums) {
    const View<4>& output = params.output;
    const int x = left + (lane_index() % kRowQuads * kQuad);
    const int room = static_cast<int>(output.size[3]) - x;
#pragma unroll
    for (int item = 0; item < 2 * kOwnFilters; ++item) {
      const int filter = own_filter(item / 2);
      const int y = top + (item % 2);
      if (filter >= static_cast<int>(output.size[1]) || y >= static_cast<int>(output.size[2]) || room <= 0) continue;
      const Quad& results = sums[item / 2][item % 2];
      float* first = static_cast<float*>(output.data) + output.offset_as<int>(image, filter, y, x);
      if (params.stores_quads) {
        store_vector(first, results);
        continue;
      }
#pragma unroll
      for (int member = 0; member < kQuad; ++member) {
        if (member < room) first[member * static_cast<int>(output.stride[3])] = results[member];
      }
    }
  }

  static void run(const Params& params) {
    __shared__ CrewRoom rooms[kCrews];
    CrewRoom& room = rooms[crew()];
    const int warp = thread_in_crew() / kWarpSize;
    const Points<convolution>& points = params.points;
    uint32 tile = blockIdx.x;
    const int left = params.tiles_across.peel(tile) * kImplicitTileWidth;
    const int top = 2 * ((params.tiles_down.peel(tile) * kCrewWarps) + warp);
    const auto image = static_cast<int>(tile);
    const auto width = static_cast<int>(params.output.size[3]);
    const int y = smaller(top + (lane_index() / kImplicitTileWidth), static_cast<int>(params.output.size[2]) - 1);
    const int place = (y * width) + smaller(left + (lane_index() % kImplicitTileWidth), width - 1);
    const auto site_at = [&](Step step, int half) {
      uint32 head = (step.bundle * kHeads) + half;
      if constexpr (!kTwoHeads) params.bundles_per_head.peel(head);
      return Site<int>{image, place, static_cast<int>(head)};
    };
    const int taps = points.rows.taps * points.columns.taps;
    const float* pixels = settled(params.bundles + ((image * points.rows.size * points.columns.size * kBundleChannels) +
                                                    (kTwoHeads ? 0 : lane_index() % 2 * kQuad)));

    Sums sums{};
    if (params.bias.data != nullptr && crew() == 0) start_at_bias(params, sums);
    Step step{.bundle = crew()};
    Point<float, float> upcoming[kHeads];
    const auto read_points = [&] {
#pragma unroll
      for (int half = 0; half < kHeads; ++half)
        upcoming[half] = points.read<float, float>(site_at(step, half), step.tap);
    };
    read_points();
#pragma unroll 1
    for (int turn = 0; step.bundle < params.bundle_count; turn ^= 1) {
      Quad quads[kFetches];
      fetch_bank(params, step, taps, quads);
      Sample<float, int> own[kHeads];
#pragma unroll
      for (int half = 0; half < kHeads; ++half)
        own[half] = points.locate(site_at(step, half), step.tap, upcoming[half]);
      __syncwarp();
      sample(pixels + (step.bundle * params.bundle_stride), own, room.columns[warp]);
#pragma unroll
      for (int fetch = 0; fetch < kFetches; ++fetch) {
        const int index = (fetch * kCrewThreads) + thread_in_crew();
        if (index < kBundleChannels * kFilterQuads) room.banks[turn][index] = quads[fetch];
      }
      step = step.next(taps);
      if (step.bundle < params.bundle_count) read_points();
      __syncthreads();
      multiply(room.columns[warp], room.banks[turn], sums);
    }
    if constexpr (kCrews > 1) add_up(rooms, sums);
    if (crew() == 0) store(params, image, top, left, sums);
  }
};

}  // namespace jitops::kernels::deformable
