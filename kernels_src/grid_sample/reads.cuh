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

  // For bilinear points that share no cache lines, where each lane's load takes the L1 cache a cycle of its own.
  // A row's two taps are one load where they are aligned.
  void load_scattered(const T* image, const View<4>& map, int channel, const Stencil<Wide<T>, kTaps>& stencil) {
    static_assert(kTaps == 2 && kChunk == 1 && kReads == read_rows);
    using Row = Vector<Packed<T, 1>, 2>;
#pragma unroll
    for (int left = 0; left < 4; left += 2) {
      const T* address = tap_address<true>(image, channel * stride_of(map, 1), map, stencil, left);
      const bool is_pair =
          stencil.has(left) && stencil.has(left + 1) && reinterpret_cast<uint64>(address) % sizeof(Row) == 0;
      Row row{};
      if (is_pair) row = bit_cast<Row>(load_packed<2>(address));
      if (!is_pair && stencil.has(left)) row[0] = load_packed<1>(address);
      if (!is_pair && stencil.has(left + 1)) row[1] = load_packed<1>(address + 1);
      pixels[left].pieces[0] = row[0];
      pixels[left + 1].pieces[0] = row[1];
    }
  }

  Wide<T> operator()(int tap, int member) const { return pixels[tap][member]; }
};

}  // namespace jitops::kernels::grid_sample
