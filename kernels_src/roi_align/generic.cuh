// roi_align for any sizes and strides, on a GPU or the CPU. geometry.cuh has the formula.
//
// With kMax, a bin takes the one sample at which `max_of` is largest. That is linear in the pooled
// map, like the mean, so forward and backward are each other's derivative in both modes. Given `argmax`,
// forward notes where that sample lies, and backward reads the note in place of `max_of`.
#pragma once

#include "roi_align/maximum.cuh"

namespace jitops::kernels::roi_align {

struct GenericParams {
  Pooling pooling;
  View<4> max_of;
  View<4> argmax_y;
  View<4> argmax_x;
  int level;          // OrderedBackward alone: the level that this launch fills...
  int rows_per_band;  // ...and how many of its rows an item owns
};

// One bin of one roi, in one group of channels.
struct BinItem {
  int64 roi;
  int64 first_channel;
  int row;
  int column;

  static BinItem at(const View<4>& pooled, int64 index) {
    const auto column = static_cast<int>(peel(index, pooled.size[3]));
    const auto row = static_cast<int>(peel(index, pooled.size[2]));
    const int64 group = peel(index, ceil_div(pooled.size[1], kChannelGroup));
    return {index, group * kChannelGroup, row, column};
  }
};

// An item is a BinItem.
template <class T, class Real, bool kMax>
struct Forward {
  using Params = GenericParams;

  static void item(const Params& params, int64 index) {
    const View<4>& output = params.pooling.pooled;
    const BinItem bin = BinItem::at(output, index);
    const Roi<Real> roi = read_roi<Real>(params.pooling, bin.roi);
    const View<4>& map = params.pooling.levels[roi.level].map;
    const int64 channels = smaller<int64>(kChannelGroup, output.size[1] - bin.first_channel);
    const auto store = [&](int offset, Wide<T> value) {
      output.store<T>(value, bin.roi, bin.first_channel + offset, bin.row, bin.column);
    };
    const auto note = [&](int offset, const Winner<Real>& winner) {
      if (!kMax || params.argmax_y.data == nullptr) return;
      const int64 channel = bin.first_channel + offset;
      params.argmax_y.store<T>(static_cast<Wide<T>>(winner.y), bin.roi, channel, bin.row, bin.column);
      params.argmax_x.store<T>(static_cast<Wide<T>>(winner.x), bin.roi, channel, bin.row, bin.column);
    };

    if (!roi.has_samples) {
      for (int offset = 0; offset < channels; ++offset) {
        store(offset, roi.fill);
        note(offset, {-1, -1});
      }
    } else if constexpr (kMax) {
      for (int offset = 0; offset < channels; ++offset) {
        const int64 channel = bin.first_channel + offset;
        const Winner<Real> winner = find_winner<T>(roi, params.max_of, channel, bin.row, bin.column);
        store(offset, interpolate<T>(map, roi.image, channel, winner.down(roi), winner.across(roi)));
        note(offset, winner);
      }
    } else {
      const auto means = average_bin<T, kChannelGroup>(roi, map, bin.first_channel, bin.row, bin.column);
#pragma unroll
      for (int offset = 0; offset < kChannelGroup; ++offset) {
        if (offset < channels) store(offset, means[offset]);
      }
    }
  }
};

template <class T, class Real>
Winner<Real> past_winner(const GenericParams& params, const Roi<Real>& roi, const BinItem& bin, int64 channel) {
  if (params.argmax_y.data == nullptr) return find_winner<T>(roi, params.max_of, channel, bin.row, bin.column);
  const auto noted = [&](const View<4>& argmax) -> Real {
    return argmax.load<T>(bin.roi, channel, bin.row, bin.column);
  };
  return {recall<T>(roi.rows, bin.row, noted(params.argmax_y)),
          recall<T>(roi.columns, bin.column, noted(params.argmax_x))};
}

// Spreads one bin's gradient over its pixels, through add(pixel's row, address, amount). In the backward
// kernels, a level's map holds sums of type Wide<T>, which start at zero.
template <class T, bool kMax, class Real, class Add>
void scatter_bin(const GenericParams& params, const Roi<Real>& roi, const BinItem& bin, const Add& add) {
  using Sum = Wide<T>;
  const View<4>& grad = params.pooling.pooled;
  const View<4>& sums = params.pooling.levels[roi.level].map;
  const int64 channels = smaller<int64>(kChannelGroup, grad.size[1] - bin.first_channel);

  if constexpr (kMax) {
    for (int64 channel = bin.first_channel; channel < bin.first_channel + channels; ++channel) {
      const Sum amount = grad.load<T>(bin.roi, channel, bin.row, bin.column);
      const Winner<Real> winner = past_winner<T>(params, roi, bin, channel);
      for_each_neighbour<Sum>(winner.down(roi), winner.across(roi), [&](int y, int x, Sum weight) {
        add(y, sums.address<Sum>(roi.image, channel, y, x), weight * amount);
      });
    }
  } else {
    Sum amounts[kChannelGroup]{};
#pragma unroll
    for (int offset = 0; offset < kChannelGroup; ++offset) {
      if (offset >= channels) continue;
      amounts[offset] = grad.load<T>(bin.roi, bin.first_channel + offset, bin.row, bin.column) *
                        static_cast<Sum>(roi.sample_weight());
    }
    roi.for_each_sample(bin.row, bin.column, [&](const Sample<Real>& sample_y, const Sample<Real>& sample_x) {
      for_each_neighbour<Sum>(sample_y, sample_x, [&](int y, int x, Sum weight) {
        Sum* pixel = sums.address<Sum>(roi.image, bin.first_channel, y, x);
#pragma unroll
        for (int offset = 0; offset < kChannelGroup; ++offset) {
          if (offset < channels) add(y, pixel + (offset * sums.stride[1]), weight * amounts[offset]);
        }
      });
    });
  }
}

// An item is a BinItem, and adds atomically.
template <class T, class Real, bool kMax>
struct AtomicBackward {
  using Params = GenericParams;

  static void item(const Params& params, int64 index) {
    const BinItem bin = BinItem::at(params.pooling.pooled, index);
    const Roi<Real> roi = read_roi<Real>(params.pooling, bin.roi);
    if (!roi.has_samples) return;
    scatter_bin<T, kMax>(params, roi, bin, [](int, Wide<T>* sum, Wide<T> amount) { atomic_add(sum, amount); });
  }
};

// An item owns a band of rows in one group of one image's channels, and visits the rois in order. It
// needs no atomics, and its result does not depend on how the work was divided.
template <class T, class Real, bool kMax>
struct OrderedBackward {
  using Params = GenericParams;

  static void item(const Params& params, int64 index) {
    const View<4>& grad = params.pooling.pooled;
    const View<4>& sums = params.pooling.levels[params.level].map;
    const int64 first_channel = peel(index, ceil_div(sums.size[1], kChannelGroup)) * kChannelGroup;
    const int top = static_cast<int>(peel(index, ceil_div(sums.size[2], params.rows_per_band))) * params.rows_per_band;
    const int bottom = top + params.rows_per_band;
    const int64 image = index;
    const auto add = [&](int y, Wide<T>* sum, Wide<T> amount) {
      if (y >= top && y < bottom) *sum += amount;
    };

    for (int64 box = 0; box < grad.size[0]; ++box) {
      const Roi<Real> roi = read_roi<Real>(params.pooling, box);
      if (!roi.has_samples || roi.image != image || roi.level != params.level) continue;
      for (int row = 0; row < grad.size[2]; ++row) {
        if (!Span{top, bottom}.is_near(roi.rows.bin_start(row), roi.rows.bin_start(row + 1))) continue;
        for (int column = 0; column < grad.size[3]; ++column) {
          scatter_bin<T, kMax>(params, roi, {box, first_channel, row, column}, add);
        }
      }
    }
  }
};

}  // namespace jitops::kernels::roi_align
