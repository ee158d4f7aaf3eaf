// roi_align's average for maps whose rows are contiguous. A block owns one roi and a slab of channels.
//
// Gathering each bin's pixels would touch many cache lines per load. So the block first pools
// vertically, with wide loads along the roi's rows, into a strip of kRows rows in shared memory; and
// then pools the strip horizontally, with neighbouring threads writing neighbouring bins.
#pragma once

#include "roi_align/taps.cuh"

namespace jitops::kernels::roi_align {

template <class T, class Real, int kRows, int kColumns, int kMaxTaps, int kVector, int kBlockThreads, int kGroup,
          int kCells, int kResident>
struct PlanarForward {
  using Params = ForwardParams;
  using Sum = Wide<T>;
  using Taps = RoiTaps<Sum, kRows, kColumns, kMaxTaps>;
  using Cell = Vector<Sum, kGroup>;  // one strip position, in a group of channels
  static constexpr int kThreads = kBlockThreads;
  static constexpr int kBlocksPerSm = kResident;
  static constexpr int kSharedBytes = sizeof(Taps) + (kCells * sizeof(Cell));

  // The strip is indexed [group][pixel within its vector][row][vector], so that stores never conflict.
  struct Strip {
    Cell* cells;
    int left;
    int vectors;

    [[nodiscard]] Cell& at(int group, int row, int vector, int within) const {
      return cells[(((((group * kVector) + within) * kRows) + row) * vectors) + vector];
    }
  };

  static void pool_rows(const Taps& taps, const View<4>& map, const Slab& part, const Strip& strip) {
    const T* corner = map.address<T>(taps.image, part.first_channel, 0, strip.left);
    const auto channel_stride = static_cast<int>(map.stride[1]);
    const auto row_stride = static_cast<int>(map.stride[2]);
    const uint32 items = ceil_div(part.channels, kGroup) * kRows * strip.vectors;
    for (uint32 item = threadIdx.x; item < items; item += kThreads) {
      uint32 group = item;
      const auto vector = static_cast<int>(peel(group, static_cast<uint32>(strip.vectors)));
      const int row = peel(group, kRows);
      Vector<Sum, kVector> sums[kGroup]{};
      taps.rows.for_each_batch(row, [&](const TapBatch<Sum>& batch) {
#pragma unroll
        for (int member = 0; member < kGroup; ++member) {
          const int channel = smaller<int>((group * kGroup) + member, part.channels - 1);
          const int column = (channel * channel_stride) + (vector * kVector);
          Packed<T, kVector> pixels[kTapBatch]{};
#pragma unroll
          for (int tap = 0; tap < kTapBatch; ++tap) {
            if (batch.pixel[tap] >= 0)
              pixels[tap] = load_packed<kVector>(corner + (column + (batch.pixel[tap] * row_stride)));
          }
#pragma unroll
          for (int tap = 0; tap < kTapBatch; ++tap)
            add_scaled(sums[member], batch.weight[tap], unpack<T, kVector>(pixels[tap]));
        }
      });
#pragma unroll
      for (int within = 0; within < kVector; ++within) {
        Cell cell;
#pragma unroll
        for (int member = 0; member < kGroup; ++member) cell[member] = sums[member][within];
        strip.at(group, row, vector, within) = cell;
      }
    }
  }

  static void pool_columns(const Taps& taps, const View<4>& output, const Slab& part, const Strip& strip) {
    T* corner = output.address<T>(part.roi, part.first_channel, 0, 0);
    const uint32 items = ceil_div(part.channels, kGroup) * kRows * kColumns;
    for (uint32 item = threadIdx.x; item < items; item += kThreads) {
      uint32 group = item;
      const int column = peel(group, kColumns);
      const int row = peel(group, kRows);
      Cell sums{};
      taps.columns.for_each_batch(column, [&](const TapBatch<Sum>& batch) {
#pragma unroll
        for (int tap = 0; tap < kTapBatch; ++tap) {
          if (batch.pixel[tap] < 0) continue;
          const uint32 x = batch.pixel[tap] - strip.left;
          const Cell cell = strip.at(group, row, x / kVector, x % kVector);
          add_scaled(sums, batch.weight[tap], cell);
        }
      });
      const int bin = (row * static_cast<int>(output.stride[2])) + (column * static_cast<int>(output.stride[3]));
#pragma unroll
      for (int member = 0; member < kGroup; ++member) {
        const int channel = static_cast<int>(group * kGroup) + member;
        if (channel < part.channels)
          store_streaming(corner + (bin + (channel * static_cast<int>(output.stride[1]))), sums[member]);
      }
    }
  }

  static void run(const Params& params) {
    const Pooling& pooling = params.pooling;
    __shared__ Taps taps;
    __shared__ Cell cells[kCells];
    const Slab slab = Slab::of_block(pooling.pooled, params.slab_channels);
    Strip strip{cells};
    int channels_per_pass = 0;
    if (taps.template build<Real>(pooling, slab.roi)) {
      strip.left = taps.columns.first_pixel / kVector * kVector;
      strip.vectors = ((taps.columns.last_pixel - strip.left) / kVector) + 1;
      channels_per_pass = kCells / (kRows * kVector) / strip.vectors * kGroup;
    }
    if (channels_per_pass == 0) {
      if (!taps.leave_to_teams(params.large_rois, slab)) pool_slab_directly<T, Real>(pooling, slab);
      return;
    }

    for (int done = 0; done < slab.channels; done += channels_per_pass) {
      const Slab part{slab.roi, slab.first_channel + done, smaller(channels_per_pass, slab.channels - done)};
      if (done > 0) __syncthreads();
      pool_rows(taps, pooling.levels[taps.level].map, part, strip);
      __syncthreads();
      pool_columns(taps, pooling.pooled, part, strip);
    }
  }
};

}  // namespace jitops::kernels::roi_align
