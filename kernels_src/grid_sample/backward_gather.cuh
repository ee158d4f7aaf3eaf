// The input's gradient, from the lists that inverse.cuh makes. Here the tiles are of pixels. kSharers threads own one,
// collect the taps that fall on it from its four cells, and take kChunk channels and kBatch taps at a time.
//
//   grad_input(c, pixel) = sum over the pixel's taps of weight * grad_output(c, the tap's point)
//   a tap's product      = sum over c of input(c, pixel) * grad_output(c, the tap's point)
#pragma once

#include "grid_sample/gather_params.cuh"
#include "grid_sample/reads.cuh"

namespace jitops::kernels::grid_sample {

template <class T, bool kVectorMaps, bool kVectorGrad, bool kWantsGrid>
struct GatherBackward {
  static constexpr int kSharers = 1 << gather_sharer_bits(kVectorMaps);
  static constexpr int kChunk = kGatherChunk;
  static constexpr int kBatch = 2;
  using Params = GatherParams;
  using Owner = Share<1, kChunk, false>;
  using Sums = Vector<float, kChunk>;
  using Values = Chunk<T, kChunk, kVectorMaps>;
  static constexpr int kThreads = kTileThreads;
  static constexpr int kBlocksPerSm = 4;
  static constexpr int kMostTaps = kCorners * kCellSlots;

  struct alignas(8) Tap {
    int point;
    float weight;
  };

  struct Shared {
    Tap taps[kMostTaps][kThreads / kSharers];
    float products[kWantsGrid ? kMostTaps : 1][kThreads];
  };

  struct Pixel {
    int in_tile;
    uint32 cell;             // of which it is corner 0
    uint32 full_cells;       // a bit for each corner that it is of a cell that spilled
    int ends[kCorners + 1];  // the taps for which it is corner k are [ends[k], ends[k + 1])

    static Pixel of(const Params& params, const Owner& share) {
      Pixel pixel{(thread_index() >> params.pixel_tiling.lane_bits) % (kThreads / kSharers),
                  params.inverse.cell(share.image, share.rows[0], share.column)};
#pragma unroll
      for (int corner = 0; corner < kCorners; ++corner) {
        const uint32 count = share.owned[0] ? params.inverse.counts[pixel.cell_with(params.inverse, corner)] : 0;
        pixel.ends[corner + 1] = pixel.ends[corner] + static_cast<int>(smaller(count, kCellSlots));
        if (count > kCellSlots) pixel.full_cells |= 1 << corner;
      }
      return pixel;
    }

    [[nodiscard]] int taps() const { return ends[kCorners]; }

    [[nodiscard]] uint32 cell_with(const Inverse& inverse, int corner) const {
      return cell - (corner / 2 * inverse.cells_across.value) - (corner % 2);
    }

    // Calls visit(tap, corner, slot) for the taps that are this sharer's to look after.
    template <class Visit>
    void for_own_taps(int sharer, const Visit& visit) const {
      for (int tap = sharer; tap < taps(); tap += kSharers) {
        int corner = 0;
        int first = 0;
#pragma unroll
        for (int next = 1; next < kCorners; ++next) {
          corner = tap >= ends[next] ? next : corner;
          first = tap >= ends[next] ? ends[next] : first;
        }
        visit(tap, corner, tap - first);
      }
    }
  };

  static Sums spilled_sums(const Inverse& inverse, const Pixel& pixel, int channel) {
    Sums sums{};
    for (uint32 corners = pixel.full_cells; corners != 0; corners &= corners - 1) {
      const int corner = lowest_bit(corners);
      const float* spilled = inverse.spilled_sums(pixel.cell_with(inverse, corner), corner) + channel;
      add_scaled(sums, 1.0F, unpack<float, kChunk>(load_packed<kChunk>(spilled)));
    }
    return sums;
  }

  static void add_taps(const View<4>& sampled, const T* grad, const Pixel& pixel, int channel, const Values& values,
                       Sums& sums, Shared& shared) {
#pragma unroll 1
    for (int first = 0; first < pixel.taps(); first += kBatch) {
      Chunk<T, kChunk, kVectorGrad> grads[kBatch];
      Tap taps[kBatch];
#pragma unroll
      for (int member = 0; member < kBatch; ++member) {
        if (member > 0 && first + member >= pixel.taps()) break;
        taps[member] = shared.taps[first + member][pixel.in_tile];
        const T* point = settled(grad + (taps[member].point * stride_of(sampled, 3)));
        grads[member].load(sampled, channel, [&](int offset) { return point + offset; });
      }
#pragma unroll
      for (int member = 0; member < kBatch; ++member) {
        if (member > 0 && first + member >= pixel.taps()) break;
        float product = kWantsGrid ? shared.products[first + member][threadIdx.x] : 0;
#pragma unroll
        for (int offset = 0; offset < kChunk; ++offset) {
          sums[offset] = multiply_add(taps[member].weight, grads[member][offset], sums[offset]);
          product = multiply_add(values[offset], grads[member][offset], product);
        }
        if constexpr (kWantsGrid) shared.products[first + member][threadIdx.x] = product;
      }
    }
  }

  static void store(T* pixel, const View<4>& gradient, int channel, const Sums& sums) {
    constexpr int kWidth = kVectorMaps ? smaller<int>(kChunk, 16 / sizeof(T)) : 1;
#pragma unroll
    for (int first = 0; first < kChunk; first += kWidth) {
      Vector<float, kWidth> piece;
#pragma unroll
      for (int member = 0; member < kWidth; ++member) piece[member] = sums[first + member];
      store_streaming(pixel + ((channel + first) * (kVectorMaps ? 1 : stride_of(gradient, 1))), piece);
    }
  }

  static void store_products(const Params& params, const Owner& share, const Pixel& pixel, const Shared& shared) {
    const Tiling& tiling = params.pixel_tiling;
    const int first_sharer = thread_index() - tiling.thread_of(share.sharer);
    __syncthreads();
    pixel.for_own_taps(share.sharer, [&](int tap, int corner, int /*slot*/) {
      float product = 0;
#pragma unroll
      for (int sharer = 0; sharer < kSharers; ++sharer)
        product += shared.products[tap][first_sharer + tiling.thread_of(sharer)];
      params.inverse.product(share.image, corner, shared.taps[tap][pixel.in_tile].point) = product;
    });
  }

  static void run(const Params& params) {
    __shared__ Shared shared;
    const Inverse& inverse = params.inverse;
    const Owner share = Owner::of_thread(params.pixel_tiling, params.map);
    const Pixel pixel = Pixel::of(params, share);
    pixel.for_own_taps(share.sharer, [&](int tap, int corner, int slot) {
      const Listed listed = inverse.slot(pixel.cell_with(inverse, corner), slot);
      shared.taps[tap][pixel.in_tile] = {static_cast<int>(listed.point), listed.weight(corner)};
    });
    for (int tap = 0; kWantsGrid && tap < pixel.taps(); ++tap) shared.products[tap][threadIdx.x] = 0;
    __syncthreads();

    const int end_channel = share.owned[0] ? share.end_channel : 0;
#pragma unroll 1
    for (int channel = share.first_channel; channel < end_channel; channel += share.channel_step) {
      Values values{};
      if constexpr (kWantsGrid) {
        const T* value = share.template in_image<T>(params.map, 0);
        values.load(params.map, channel, [&](int offset) { return value + offset; });
      }
      Sums sums = spilled_sums(inverse, pixel, channel);
      add_taps(params.sampled, image_of<T>(params.sampled, share.image), pixel, channel, values, sums, shared);
      store(share.template in_image<T>(params.sums, 0), params.sums, channel, sums);
    }
    if constexpr (kWantsGrid) store_products(params, share, pixel, shared);
  }
};

}  // namespace jitops::kernels::grid_sample
