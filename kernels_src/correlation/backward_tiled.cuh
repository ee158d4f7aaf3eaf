// Both gradients of the products of single pixels, each as a gather with no atomics; params.cuh has the formula.
// A block has a tile, and each of its warps kChunk channels; tile.cuh has the details. The block takes the rows of
// partners in turn, and shares their weights.
#pragma once

#include "correlation/tile.cuh"

namespace jitops::kernels::correlation {

template <class T, class Weight, int kDisplacements, int kPhases, int kChunk, int kResident>
struct TiledBackward {
  using Params = TiledBackwardParams;
  using OwnTile = Tile<kDisplacements, kPhases>;
  static constexpr int kThreads = kTileThreads;
  static constexpr int kBlocksPerSm = kResident;

  struct Stage {
    SharedTile weights[kDisplacements];
    typename OwnTile::PartnerRow partners[kTileWarps][kChunk];
  };
  static constexpr int kSharedBytes = sizeof(Stage) + (kTileWarps * sizeof(SharedTile));

  // A warp loads the weights of one of the tile's rows. Those of partners outside the map are 0.
  static void load_weights(const View<5>& view, const OwnTile& tile, int partner_row, uint64 inside,
                           Weight (&weights)[kDisplacements]) {
    const int row = warp_index();
    if (!tile.meets(row, partner_row)) inside = 0;
    const int64 offset =
        inside != 0 ? view.offset(tile.image, partner_row - row, 0, tile.y(row), tile.x(lane_index())) : 0;
    const Weight* first = settled(static_cast<const Weight*>(view.data) + offset);
#pragma unroll
    for (int across = 0; across < kDisplacements; ++across)
      weights[across] = (inside >> across & 1) != 0 ? first[across * view.stride[2]] : Weight{};
  }

  static void add_partners(Stage& stage, Strip (&sums)[kChunk]) {
    Strip weights[kDisplacements];
#pragma unroll
    for (int number = 0; number < OwnTile::kReach; ++number) {
#pragma unroll
      for (int across = number * kStrip; across < smaller((number + 1) * kStrip, kDisplacements); ++across)
        weights[across] = stage.weights[across].own();
#pragma unroll
      for (int member = 0; member < kChunk; ++member) {
        const Strip partners = OwnTile::partners(stage.partners[warp_index()][member], number);
        OwnTile::for_pairs(number, [&](int pixel, int partner, int across) {
          sums[member][pixel] = multiply_add(weights[across][pixel], partners[partner], sums[member][pixel]);
        });
      }
    }
  }

  static void store(const View<4>& gradient, const OwnTile& tile, int first_channel, const Strip (&sums)[kChunk]) {
    __shared__ SharedTile exchanges[kTileWarps];
    const int x = tile.x(lane_index());
    T* image = settled(static_cast<T*>(gradient.data) + (tile.image * gradient.stride[0]));
    const int channels = tile.has_x(x) ? static_cast<int>(gradient.size[1]) - first_channel : 0;
#pragma unroll
    for (int member = 0; member < kChunk; ++member) {
      exchanges[warp_index()].to_slots(sums[member], [&](int row, float sum) {
        if (member < channels && tile.has_y(tile.y(row)))
          store_streaming(image + gradient.offset_as<int>(0, first_channel + member, tile.y(row), x), sum);
      });
    }
  }

  static void run(const Params& params) {
    __shared__ Stage stage;
    const OwnTile tile = OwnTile::of_block(params.tiling);
    uint32 task_number = tile.part;
    const int first_channel = ((params.slabs.peel(task_number) * kTileWarps) + warp_index()) * kChunk;
    const GradientTask& task = params.tasks[task_number];
    const bool has_slot = tile.has_y(tile.y(warp_index())) && tile.has_x(tile.x(lane_index()));
    const uint64 inside = has_slot ? tile.displacements_inside() : 0;

    // The rows of partners that are inside the map.
    const TiledAxis& rows = params.tiling.rows;
    const int first_row = larger(rows.radius - (tile.top / rows.step), 0);
    const int end_row = smaller(rows.radius + ceil_div(rows.pixels - tile.top, rows.step), tile.partner_rows());
    if (!tile.has_y(tile.top)) return;

    Weight weights[kDisplacements];
    PendingPartners<T, kChunk, OwnTile> partners;
    const auto load = [&](int partner_row) {
      load_weights(task.weights, tile, partner_row, inside, weights);
      partners.load(task.partners, tile, first_channel, tile.partner_y(partner_row));
    };

    Strip sums[kChunk]{};
    load(first_row);
#pragma unroll 1
    for (int partner_row = first_row; partner_row < end_row; ++partner_row) {
      __syncthreads();
#pragma unroll
      for (int across = 0; across < kDisplacements; ++across)
        stage.weights[across].rows[warp_index()].slot(lane_index()) = widen(weights[across]);
      partners.store(stage.partners[warp_index()]);
      __syncthreads();
      if (partner_row + 1 < end_row) load(partner_row + 1);
      // Zero weights would not do for the rows that these partners never meet, since a partner may not be finite.
      if (tile.meets(own_row(), partner_row) && first_channel < task.gradient.size[1]) add_partners(stage, sums);
    }
    store(task.gradient, tile, first_channel, sums);
  }
};

}  // namespace jitops::kernels::correlation
