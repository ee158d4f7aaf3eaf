// Who does what in a tile, which params.cuh describes.
//
// A warp holds a whole tile, and meets one row of partners at a time. Each of the tile's four rows is at another
// vertical displacement from it, so four lanes read every partner at once, which halves the load on shared memory.
//
// To compute, a lane owns a strip: four pixels of one row and one phase. To read or write a tensor, it owns one
// slot of a row instead. Slots are numbered strip by strip, and the strips of two phases alternate.
#pragma once

#include "common/memory.cuh"
#include "common/warp.cuh"
#include "correlation/params.cuh"

namespace jitops::kernels::correlation {

inline constexpr int kStrip = 4;
using Strip = Vector<float, kStrip>;

inline int own_row() { return lane_index() % kTileRows; }
inline int own_strip() { return lane_index() / kTileRows; }

template <int kStrips>
struct SharedRow {
  Strip strips[kStrips];

  float& slot(int number) { return strips[number / kStrip][number % kStrip]; }
};

// One value for each pixel. Two spare strips in a row keep the four rows in different banks.
struct SharedTile {
  SharedRow<(kTileColumns / kStrip) + 2> rows[kTileRows];

  Strip& own() { return rows[own_row()].strips[own_strip()]; }

  // Takes each lane's strip, and calls visit(row, value) with each lane's slots. It is for one warp alone.
  template <class Visit>
  void to_slots(const Strip& strip, const Visit& visit) {
    __syncwarp();
    own() = strip;
    __syncwarp();
#pragma unroll
    for (int row = 0; row < kTileRows; ++row) visit(row, rows[row].slot(lane_index()));
  }
};

template <int kDisplacements, int kPhases>
struct Tile {
  static constexpr int kRadius = kDisplacements / 2;
  // The strips that hold all of one strip's partners, and the slots that hold all of a row's.
  static constexpr int kReach = ceil_div(kDisplacements + kStrip - 1, kStrip);
  static constexpr int kPartnerSlots = kTileColumns + ((kReach - 1) * kPhases * kStrip);
  static constexpr int kPartnerLoads = ceil_div(kPartnerSlots, kWarpSize);
  using PartnerRow = SharedRow<kPartnerSlots / kStrip>;

  const Tiling& tiling;
  uint32 image;
  int part;
  int top;
  int left;

  static Tile of_block(const Tiling& tiling) {
    uint32 rest = blockIdx.x;
    const auto start = [&](const TiledAxis& axis, int phases, int length) {
      const int lattice = axis.lattices.peel(rest);
      return (lattice * phases) + (axis.tiles.peel(rest) * (length / phases) * axis.step);
    };
    const int part = tiling.parts.peel(rest);
    const int left = start(tiling.columns, kPhases, kTileColumns);
    const int top = start(tiling.rows, 1, kTileRows);
    return {tiling, rest, part, top, left};
  }

  [[nodiscard]] int y(int row) const { return top + (row * tiling.rows.step); }
  [[nodiscard]] bool has_y(int y) const { return static_cast<uint32>(y) < static_cast<uint32>(tiling.rows.pixels); }
  [[nodiscard]] bool has_x(int x) const { return static_cast<uint32>(x) < static_cast<uint32>(tiling.columns.pixels); }

  [[nodiscard]] int x(int slot) const {
    const int strip = slot / kStrip;
    return left + (strip % kPhases) + (((strip / kPhases * kStrip) + (slot % kStrip)) * tiling.columns.step);
  }

  // Rows of partners are counted from the first that the tile's top row meets.
  [[nodiscard]] int partner_rows() const { return (2 * tiling.rows.radius) + kTileRows; }
  [[nodiscard]] int partner_y(int partner_row) const { return y(partner_row - tiling.rows.radius); }
  [[nodiscard]] int partner_x(int slot) const { return x(slot) - (kRadius * tiling.columns.step); }

  // If so, the number of their vertical displacement is partner_row - row.
  [[nodiscard]] bool meets(int row, int partner_row) const {
    return static_cast<uint32>(partner_row - row) <= static_cast<uint32>(2 * tiling.rows.radius);
  }

  // A bit for each horizontal displacement that leaves this lane's slot with a partner inside the map.
  [[nodiscard]] uint64 displacements_inside() const {
    uint64 bits = 0;
#pragma unroll
    for (int across = 0; across < kDisplacements; ++across) {
      if (has_x(partner_x(lane_index()) + (across * tiling.columns.step))) bits |= uint64{1} << across;
    }
    return bits;
  }

  // The `number`th of the kReach strips that this lane's strip meets.
  static const Strip& partners(const PartnerRow& row, int number) {
    return row.strips[own_strip() + (number * kPhases)];
  }

  // Calls visit(pixel, partner, displacement) for the pairs that meet between those two strips.
  template <class Visit>
  static void for_pairs(int number, const Visit& visit) {
#pragma unroll
    for (int pair = 0; pair < kStrip * kStrip; ++pair) {
      const int across = (number * kStrip) + (pair / kStrip) - (pair % kStrip);
      if (across >= 0 && across < kDisplacements) visit(pair % kStrip, pair / kStrip, across);
    }
  }
};

// One slot of the features in kChannels channels, on its way to shared memory. It is widened only on arrival there,
// so that no load waits for another.
template <class T, int kChannels>
struct Pending {
  T values[kChannels];

  // What lies outside the map, or beyond the last channel, is 0.
  void load(const View<4>& features, uint32 image, int first_channel, int y, int x, bool inside) {
    const int channels = inside ? static_cast<int>(features.size[1]) - first_channel : 0;
    const int offset = channels > 0 ? features.offset_as<int>(0, first_channel, y, x) : 0;
    const T* first = settled(static_cast<const T*>(features.data) + (image * features.stride[0]) + offset);
#pragma unroll
    for (int member = 0; member < kChannels; ++member)
      values[member] = member < channels ? first[member * static_cast<int>(features.stride[1])] : T{};
  }
};

// The same for a warp's row of partners.
template <class T, int kChannels, class Tile>
struct PendingPartners {
  Pending<T, kChannels> slots[Tile::kPartnerLoads];

  template <class Visit>
  static void for_slots(const Visit& visit) {
#pragma unroll
    for (int load = 0; load < Tile::kPartnerLoads; ++load) {
      const int slot = (load * kWarpSize) + lane_index();
      visit(load, slot, slot < Tile::kPartnerSlots);
    }
  }

  void load(const View<4>& features, const Tile& tile, int first_channel, int y) {
    for_slots([&](int load, int slot, bool exists) {
      const int x = tile.partner_x(slot);
      slots[load].load(features, tile.image, first_channel, y, x, exists && tile.has_x(x));
    });
  }

  void store(typename Tile::PartnerRow (&rows)[kChannels]) const {
    for_slots([&](int load, int slot, bool exists) {
#pragma unroll
      for (int member = 0; member < kChannels; ++member) {
        if (exists) rows[member].slot(slot) = widen(slots[load].values[member]);
      }
    });
  }
};

}  // namespace jitops::kernels::correlation
