// The gradient of roi_align's average, as a gather:
//
//   grad_map[y, x] = sum over rois, p, q: row weight[p][y] * column weight[q][x] * grad[roi, p, q]
//
// A block owns a tile of pixels in 32 * kVector channels, and visits the rois that touch it, in order.
// A warp owns a patch of that tile, whose sums stay in registers; a lane owns kVector channels. So there
// are no atomics and no zero-fill, each pixel is written once, and the result is repeatable.
//
// `pooled` must be dense and channels-last.
#pragma once

#include "common/memory.cuh"
#include "common/warp.cuh"
#include "roi_align/params.cuh"

namespace jitops::kernels::roi_align {

template <class T, class Real, int kRows, int kColumns, int kVector, bool kPlanarOutput, int kPatchHeight,
          int kPatchWidth, int kWarpsDown, int kWarpsAcross, int kColumnsInFlight, int kResident>
struct GatherBackward {
  using Params = GatherParams;
  using Sum = Wide<T>;
  using Channels = Vector<Sum, kVector>;
  using Patch = Channels[kPatchHeight][kPatchWidth];
  static constexpr int kWarps = kWarpsDown * kWarpsAcross;
  static constexpr int kThreads = kWarps * kWarpSize;
  static constexpr int kBlocksPerSm = kResident;
  static constexpr int kHeight = kWarpsDown * kPatchHeight;
  static constexpr int kWidth = kWarpsAcross * kPatchWidth;
  static constexpr int kSlab = kWarpSize * kVector;
  static constexpr int kScan = kWarpSize * kWarpSize;                      // rois searched at a time
  static constexpr int kBatch = larger(kThreads / (kRows + kColumns), 1);  // rois weighed at a time
  static constexpr int kRowsInFlight = 2;
  static_assert(kRows <= kWarpSize && kColumns <= kWarpSize && kScan % kThreads == 0);

  struct Tile {
    int level;
    int64 image;
    int first_channel;
    int top;
    int left;
  };

  struct Weights {
    Vector<Sum, kPatchHeight> rows[kRows][kWarpsDown];
    Vector<Sum, kPatchWidth> columns[kColumns][kWarpsAcross];
  };
  using Staged = Sum[kWarpSize][(kHeight * kWidth) + 1];
  static constexpr int kSharedBytes =
      (kScan * sizeof(uint16)) + (kBatch * sizeof(Weights)) + (kPlanarOutput ? sizeof(Staged) : 0);

  // Coarse levels go first: their tiles have the most rois, and would otherwise finish last and alone.
  static Tile locate(const Pooling& pooling) {
    uint32 block = blockIdx.x;
    const uint32 slabs = ceil_div(static_cast<int>(pooling.pooled.size[1]), kSlab);
    for (int level = pooling.level_count - 1;; --level) {
      const View<4>& map = pooling.levels[level].map;
      const uint32 down = ceil_div(static_cast<int>(map.size[2]), kHeight);
      const uint32 across = ceil_div(static_cast<int>(map.size[3]), kWidth);
      const uint32 blocks = static_cast<uint32>(map.size[0]) * slabs * down * across;
      if (block >= blocks) {
        block -= blocks;
        continue;
      }
      const auto left = static_cast<int>(peel(block, across) * kWidth);
      const auto top = static_cast<int>(peel(block, down) * kHeight);
      const auto first_channel = static_cast<int>(peel(block, slabs) * kSlab);
      return {level, block, first_channel, top, left};
    }
  }

  // Lists, in order, those of the next kScan rois that may touch the tile. Returns how many.
  static int find_rois(const Params& params, const Tile& tile, int64 first_roi, uint16* found) {
    __shared__ uint32 votes[kWarpSize];
    const int64 last_roi = params.pooling.pooled.size[0] - 1;
    const int64 plane = (tile.image * kMaxLevels) + tile.level;
    const int row = smaller(tile.top / kHeight, kMostTiles - 1);
    const int column = smaller(tile.left / kWidth, kMostTiles - 1);
#pragma unroll 4
    for (int word = warp_index(); word < kWarpSize; word += kWarps) {
      const int64 index = first_roi + (word * kWarpSize) + lane_index();
      const auto its = bit_cast<Footprint>(load_packed<1>(params.footprints + smaller(index, last_roi)));
      const uint32 vote = ballot(index <= last_roi && its.plane == plane && its.first[0] <= row && row <= its.last[0] &&
                                 its.first[1] <= column && column <= its.last[1]);
      if (lane_index() == 0) votes[word] = vote;
    }
    __syncthreads();
    const uint32 mine = votes[lane_index()];
    const int through_mine = warp_running_sum(count_bits(mine));
    if (warp_index() == 0) {
      int position = through_mine - count_bits(mine);
      for (uint32 bits = mine; bits != 0; bits &= bits - 1)
        found[position++] = (lane_index() * kWarpSize) + lowest_bit(bits);
    }
    __syncthreads();
    return from_lane(through_mine, kWarpSize - 1);
  }

  // How much one bin of an axis gives to each of kCount pixels.
  template <int kCount>
  static void weigh_bin(const Roi<Real>& roi, const Axis<Real>& axis, int bin, int first_pixel, Sum* weights) {
#pragma unroll
    for (int pixel = 0; pixel < kCount; ++pixel) weights[pixel] = 0;
    if (!roi.has_samples) return;
    const SampleRange<Real> range = axis.samples_near(bin, {first_pixel, first_pixel + kCount});
    const Real share = 1 / axis.samples;
    const auto add = [&](int pixel, Real weight) {
      if (pixel >= first_pixel && pixel < first_pixel + kCount)
        weights[pixel - first_pixel] += static_cast<Sum>(weight * share);
    };
    for (int index = 0; index < range.count; ++index) {
      const Sample<Real> sample = axis.sample(bin, range, index);
      if (!sample.inside) continue;
      add(sample.low, 1 - sample.fraction);
      add(sample.high, sample.fraction);
    }
  }

  // A bit for each bin that gives anything to this warp's patch.
  template <int kBins, int kPatches, int kCount>
  static uint32 bins_touching(const Vector<Sum, kCount> (&weights)[kBins][kPatches], int patch) {
    const Vector<Sum, kCount> own = weights[smaller(lane_index(), kBins - 1)][patch];
    bool touches = false;
#pragma unroll
    for (int pixel = 0; pixel < kCount; ++pixel) touches |= own[pixel] != 0;
    return ballot(touches && lane_index() < kBins);
  }

  // Zero weights are skipped, not multiplied, so that an infinite gradient reaches only its own pixels.
  static void gather_roi(const Weights& weights, const T* grad, int bin_stride, Patch& sums) {
    const int patch_y = warp_index() / kWarpsAcross;
    const int patch_x = warp_index() % kWarpsAcross;
    const uint32 rows = bins_touching(weights.rows, patch_y);
    const uint32 columns = bins_touching(weights.columns, patch_x);
    if (rows == 0 || columns == 0) return;
    const int last_row = highest_bit(rows);
    const int last_column = highest_bit(columns);

    for (int row = lowest_bit(rows); row <= last_row; row += kRowsInFlight) {
      Channels lines[kRowsInFlight][kPatchWidth]{};
      for (int column = lowest_bit(columns); column <= last_column; column += kColumnsInFlight) {
        Packed<T, kVector> bins[kColumnsInFlight][kRowsInFlight]{};
#pragma unroll
        for (int q = 0; q < kColumnsInFlight; ++q) {
#pragma unroll
          for (int p = 0; p < kRowsInFlight; ++p) {
            if (row + p > last_row || column + q > last_column) continue;
            bins[q][p] = load_packed<kVector>(grad + ((((row + p) * kColumns) + column + q) * bin_stride));
          }
        }
#pragma unroll
        for (int q = 0; q < kColumnsInFlight; ++q) {
          if (column + q > last_column) break;
          const Vector<Sum, kPatchWidth> across = weights.columns[column + q][patch_x];
#pragma unroll
          for (int x = 0; x < kPatchWidth; ++x) {
            if (across[x] == 0) continue;
#pragma unroll
            for (int p = 0; p < kRowsInFlight; ++p) add_scaled(lines[p][x], across[x], unpack<T, kVector>(bins[q][p]));
          }
        }
      }
#pragma unroll
      for (int p = 0; p < kRowsInFlight; ++p) {
        if (row + p > last_row) break;
        const Vector<Sum, kPatchHeight> down = weights.rows[row + p][patch_y];
#pragma unroll
        for (int y = 0; y < kPatchHeight; ++y) {
          if (down[y] == 0) continue;
#pragma unroll
          for (int x = 0; x < kPatchWidth; ++x) add_scaled(sums[y][x], down[y], lines[p][x]);
        }
      }
    }
  }

  static void store_channels_last(const View<4>& map, const Tile& tile, const Patch& sums) {
    const int channel = tile.first_channel + (lane_index() * kVector);
    const int top = tile.top + (warp_index() / kWarpsAcross * kPatchHeight);
    const int left = tile.left + (warp_index() % kWarpsAcross * kPatchWidth);
    if (channel >= map.size[1] || top >= map.size[2] || left >= map.size[3]) return;
    T* corner = settled(map.address<T>(tile.image, channel, top, left));
#pragma unroll
    for (int y = 0; y < kPatchHeight; ++y) {
#pragma unroll
      for (int x = 0; x < kPatchWidth; ++x) {
        if (top + y >= static_cast<int>(map.size[2]) || left + x >= static_cast<int>(map.size[3])) continue;
        store_streaming(corner + ((y * static_cast<int>(map.stride[2])) + (x * static_cast<int>(map.stride[3]))),
                        sums[y][x]);
      }
    }
  }

  // The sums turn the corner in shared memory, 32 channels at a time, so that threads write along rows.
  static void store_planar(const View<4>& map, const Tile& tile, const Patch& sums) {
    constexpr int kPixels = kHeight * kWidth;
    static_assert(kThreads % kPixels == 0);
    __shared__ Staged staged;
    const int patch =
        (warp_index() / kWarpsAcross * kPatchHeight * kWidth) + (warp_index() % kWarpsAcross * kPatchWidth);
    const int pixel = thread_index() % kPixels;
    const int y = tile.top + (pixel / kWidth);
    const int x = tile.left + (pixel % kWidth);
    const bool inside = y < map.size[2] && x < map.size[3];
    const int channels = inside ? static_cast<int>(map.size[1]) - tile.first_channel : 0;
    T* corner = inside ? map.address<T>(tile.image, tile.first_channel, y, x) : nullptr;
#pragma unroll
    for (int member = 0; member < kVector; ++member) {
      if (member > 0) __syncthreads();
#pragma unroll
      for (int own = 0; own < kPatchHeight * kPatchWidth; ++own) {
        staged[lane_index()][patch + (own / kPatchWidth * kWidth) + (own % kPatchWidth)] =
            sums[own / kPatchWidth][own % kPatchWidth][member];
      }
      __syncthreads();
#pragma unroll
      for (int step = 0; step < kWarpSize * kPixels / kThreads; ++step) {
        const int lane = (step * (kThreads / kPixels)) + (thread_index() / kPixels);
        const int channel = (lane * kVector) + member;
        if (channel < channels)
          store_streaming(corner + (channel * static_cast<int>(map.stride[1])), staged[lane][pixel]);
      }
    }
  }

  static void run(const Params& params) {
    const Pooling& pooling = params.pooling;
    __shared__ uint16 found[kScan];
    __shared__ Weights weights[kBatch];
    const Tile tile = locate(pooling);
    const View<4>& grad = pooling.pooled;
    const auto channels = static_cast<int>(grad.size[1]);
    // Lanes past the last channel repeat it, since they must still vote.
    const int channel = smaller(tile.first_channel + (lane_index() * kVector), channels - kVector);

    const T* first_grad = static_cast<const T*>(grad.data) + channel;
    const int roi_stride = channels * kRows * kColumns;

    Patch sums{};
    for (int64 first_roi = 0; first_roi < grad.size[0]; first_roi += kScan) {
      const int count = find_rois(params, tile, first_roi, found);
      for (int done = 0; done < count; done += kBatch) {
        const int batch = smaller(kBatch, count - done);
        if (done > 0) __syncthreads();
        for (int item = thread_index(); item < batch * (kRows + kColumns); item += kThreads) {
          int member = item;
          const int bin = peel(member, kRows + kColumns);
          const Roi<Real> roi = read_roi<Real>(pooling, first_roi + found[done + member]);
          if (bin < kRows) {
            weigh_bin<kHeight>(roi, roi.rows, bin, tile.top, reinterpret_cast<Sum*>(weights[member].rows[bin]));
          } else {
            weigh_bin<kWidth>(roi, roi.columns, bin - kRows, tile.left,
                              reinterpret_cast<Sum*>(weights[member].columns[bin - kRows]));
          }
        }
        __syncthreads();
        for (int member = 0; member < batch; ++member) {
          gather_roi(weights[member], settled(first_grad + ((first_roi + found[done + member]) * roi_stride)), channels,
                     sums);
        }
      }
    }
    if constexpr (kPlanarOutput) {
      store_planar(pooling.levels[tile.level].map, tile, sums);
    } else {
      store_channels_last(pooling.levels[tile.level].map, tile, sums);
    }
  }
};

}  // namespace jitops::kernels::roi_align
