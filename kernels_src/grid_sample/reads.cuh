// How the tuned kernels read a point's taps. params.cuh lists the ways.
#pragma once

#include "grid_sample/tile.cuh"

namespace jitops::kernels::grid_sample {

// A tap's pixel, `offset` elements from `image`. With kUnitColumns, a row's taps share an address register.
template <bool kUnitColumns, class T, class Sum, int kTaps>
T* tap_address(T* image, int offset, const View<4>& map, const Stencil<Sum, kTaps>& stencil, int tap) {
  const int column_stride = kUnitColumns ? 1 : stride_of(map, 3);
  T* row = image + (offset + ((stencil.y(tap) * stride_of(map, 2)) + (stencil.columns.first * column_stride)));
  return row + (stencil.columns.step[tap % kTaps] * column_stride);
}

// kChunk neighbouring channels of one pixel, widened only when used, so that no load waits for another.
// With kAdjacent they are one aligned vector.
template <class T, int kChunk, bool kAdjacent>
struct Chunk {
  static constexpr int kWidth = kAdjacent ? kChunk : 1;
  Packed<T, kWidth> pieces[kChunk / kWidth];

  // `address_of` turns an offset along the channels into an address.
  template <class Address>
  void load(const View<4>& view, int channel, const Address& address_of) {
#pragma unroll
    for (int piece = 0; piece < kChunk / kWidth; ++piece) {
      pieces[piece] = load_packed<kWidth>(address_of((channel + piece) * (kAdjacent ? 1 : stride_of(view, 1))));
    }
  }

  [[nodiscard]] Wide<T> operator[](int member) const {
    return unpack<T, kWidth>(pieces[member / kWidth])[member % kWidth];
  }
};

// Every tap of one point, in kChunk channels. Those outside the map are 0.
template <class T, int kTaps, int kChunk, int kReads>
struct TapValues {
  Chunk<T, kChunk, kReads == read_channels> pixels[kTaps * kTaps]{};

  void load(const T* image, const View<4>& map, int channel, const Stencil<Wide<T>, kTaps>& stencil) {
#pragma unroll
    for (int tap = 0; tap < kTaps * kTaps; ++tap) {
      if (!stencil.has(tap)) continue;
      pixels[tap].load(map, channel,
                       [&](int offset) { return tap_address<kReads == read_rows>(image, offset, map, stencil, tap); });
    }
  }

  Wide<T> operator()(int tap, int member) const { return pixels[tap][member]; }
};

// Scattered points cost a cache lookup for every load of every lane, and this makes 2.5 loads do for 4.
// The width is a multiple of four, so an aligned run of four pixels is wholly inside the map or wholly outside.
template <class T, int kChunk>
struct TapValues<T, 2, kChunk, read_runs> {
  Packed<T, kQuad> runs[2][kChunk]{};
  Packed<T, 1> beyond[2][kChunk]{};  // the right tap, if the left one ends its run
  int place = 0;

  void load(const T* image, const View<4>& map, int channel, const Stencil<Wide<T>, 2>& stencil) {
    place = stencil.columns.first & (kQuad - 1);
#pragma unroll
    for (int item = 0; item < 2 * kChunk; ++item) {
      const int row = item % 2;
      const int member = item / 2;
      const T* left = tap_address<true>(image, (channel + member) * stride_of(map, 1), map, stencil, 2 * row);
      if (stencil.has(2 * row)) runs[row][member] = load_packed<kQuad>(left - place);
      if (stencil.has((2 * row) + 1) && place == kQuad - 1) beyond[row][member] = load_packed<1>(left + 1);
    }
  }

  Wide<T> operator()(int tap, int member) const {
    const Vector<Wide<T>, kQuad> run = unpack<T, kQuad>(runs[tap / 2][member]);
    Wide<T> value = tap % 2 == 0 ? run[kQuad - 1] : unpack<T, 1>(beyond[tap / 2][member])[0];
#pragma unroll
    for (int index = 0; index < kQuad - 1; ++index) value = place == index ? run[index + (tap % 2)] : value;
    return value;
  }
};

}  // namespace jitops::kernels::grid_sample
