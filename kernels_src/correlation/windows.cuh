// The tiled kernels know only windows of one pixel. For other windows, these two loops lead between the output and a
// float32 workspace that has every pixel's products.
#pragma once

#include "common/divisor.cuh"
#include "correlation/geometry.cuh"

namespace jitops::kernels::correlation {

struct WindowParams : Geometry {
  View<5> pixels;
  View<5> windows;
  Divisor sizes[4];  // the last four of the tensor that is written, which has fewer than 2 ** 31 elements
};

struct Element {
  int image, down, across, row, column;

  static Element at(const WindowParams& params, int64 index) {
    auto rest = static_cast<uint32>(index);
    const int column = params.sizes[3].peel(rest);
    const int row = params.sizes[2].peel(rest);
    const int across = params.sizes[1].peel(rest);
    const int down = params.sizes[0].peel(rest);
    return {static_cast<int>(rest), down, across, row, column};
  }
};

// An item is an element of the output.
template <class T>
struct SumWindows {
  using Params = WindowParams;

  static void item(const Params& params, int64 index) {
    const Element at = Element::at(params, index);
    float sum = 0;
    params.rows.for_pixels_of(at.row, [&](int64 y) {
      params.columns.for_pixels_of(
          at.column, [&](int64 x) { sum += params.pixels.load<float>(at.image, at.down, at.across, y, x); });
    });
    params.windows.store<T>(sum, at.image, at.down, at.across, at.row, at.column);
  }
};

// An item is an element of the workspace.
template <class T>
struct SumWindowsBackward {
  using Params = WindowParams;

  static void item(const Params& params, int64 index) {
    const Element at = Element::at(params, index);
    const auto sum = params.pixel_gradient<T>(params.windows, at.image, at.down, at.across, at.row, at.column);
    params.pixels.store<float>(static_cast<float>(sum), at.image, at.down, at.across, at.row, at.column);
  }
};

}  // namespace jitops::kernels::correlation
