// The products of single pixels. A block has a tile, and each of its warps one row of partners; tile.cuh has the
// details. A lane sums its strip's products with every partner in that row, kChunk channels at a time, while the
// next chunk is on its way from memory.
#pragma once

#include "correlation/tile.cuh"

namespace jitops::kernels::correlation {

template <class T, class Product, int kDisplacements, int kPhases, int kChunk, int kResident>
struct TiledForward {
  using Params = TiledForwardParams;
  using OwnTile = Tile<kDisplacements, kPhases>;
  static constexpr int kThreads = kTileThreads;
  static constexpr int kBlocksPerSm = kResident;

  struct Stage {
    SharedTile pixels[kChunk];
    typename OwnTile::PartnerRow partners[kTileWarps][kChunk];
  };
  static constexpr int kSharedBytes = (2 * sizeof(Stage)) + (kTileWarps * sizeof(SharedTile));

  static void add_products(Stage& stage, Strip (&sums)[kDisplacements]) {
#pragma unroll
    for (int member = 0; member < kChunk; ++member) {
      const Strip pixels = stage.pixels[member].own();
#pragma unroll
      for (int number = 0; number < OwnTile::kReach; ++number) {
        const Strip partners = OwnTile::partners(stage.partners[warp_index()][member], number);
        OwnTile::for_pairs(number, [&](int pixel, int partner, int across) {
          sums[across][pixel] = multiply_add(pixels[pixel], partners[partner], sums[across][pixel]);
        });
      }
    }
  }

  static void store(const View<5>& products, const OwnTile& tile, int partner_row,
                    const Strip (&sums)[kDisplacements]) {
    __shared__ SharedTile exchanges[kTileWarps];
    const int x = tile.x(lane_index());
    // A pixel that is not finite would turn the zeros that stand for the outside into NaN.
    const uint64 inside = tile.has_y(tile.partner_y(partner_row)) ? tile.displacements_inside() : 0;
    Product* rows[kTileRows];
    bool written[kTileRows];
#pragma unroll
    for (int row = 0; row < kTileRows; ++row) {
      written[row] = tile.meets(row, partner_row) && tile.has_y(tile.y(row)) && tile.has_x(x);
      rows[row] = written[row] ? products.address<Product>(tile.image, partner_row - row, 0, tile.y(row), x) : nullptr;
    }
#pragma unroll
    for (int across = 0; across < kDisplacements; ++across) {
      exchanges[warp_index()].to_slots(sums[across], [&](int row, float sum) {
        const float product = (inside >> across & 1) != 0 ? sum : 0;
        if (written[row]) store_streaming(rows[row] + (across * products.stride[2]), product);
      });
    }
  }

  static void run(const Params& params) {
    __shared__ Stage stages[2];
    const OwnTile tile = OwnTile::of_block(params.tiling);
    const int first_row = tile.part * kTileWarps;
    const int partner_row = first_row + warp_index();
    const bool has_partners = partner_row < tile.partner_rows() && tile.has_y(tile.partner_y(partner_row));
    const bool is_outside =
        tile.partner_y(first_row + kTileWarps - 1) < 0 || tile.partner_y(first_row) >= params.tiling.rows.pixels;
    const int channels = is_outside ? 0 : static_cast<int>(params.input1.size[1]);

    Pending<T, kChunk> pixels;
    PendingPartners<T, kChunk, OwnTile> partners;
    const auto load = [&](int channel) {
      const int y = tile.y(warp_index());
      const int x = tile.x(lane_index());
      pixels.load(params.input1, tile.image, channel, y, x, tile.has_y(y) && tile.has_x(x));
      if (has_partners) partners.load(params.input2, tile, channel, tile.partner_y(partner_row));
    };

    Strip sums[kDisplacements]{};
    if (channels > 0) load(0);
#pragma unroll 1
    for (int channel = 0; channel < channels; channel += kChunk) {
      Stage& stage = stages[channel / kChunk % 2];
#pragma unroll
      for (int member = 0; member < kChunk; ++member)
        stage.pixels[member].rows[warp_index()].slot(lane_index()) = widen(pixels.values[member]);
      if (has_partners) partners.store(stage.partners[warp_index()]);
      __syncthreads();
      if (channel + kChunk < channels) load(channel + kChunk);
      if (has_partners) add_products(stage, sums);
    }
    if (partner_row < tile.partner_rows()) store(params.products, tile, partner_row, sums);
  }
};

}  // namespace jitops::kernels::correlation
