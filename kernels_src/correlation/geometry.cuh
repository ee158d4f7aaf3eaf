// output(n, i, j, y, x) = sum over the pixels p of the window at (y, x), and over channels c, of
//                         input1(n, c, p) * input2(n, c, p + displacement(i, j))
//
// The pixel of input2 is p's partner. A term counts only if both lie inside the map.
#pragma once

#include "common/view.cuh"

namespace jitops::kernels::correlation {

// The settings along rows or along columns.
struct Axis {
  int64 pixels;
  int64 windows;
  int kernel;
  int radius;
  int stride;
  int padding;
  int dilation;
  int step;  // between displacements

  [[nodiscard]] int displacements() const { return (2 * radius) + 1; }
  [[nodiscard]] int64 displacement(int64 number) const { return (number - radius) * step; }
  [[nodiscard]] bool has(int64 pixel) const { return pixel >= 0 && pixel < pixels; }

  // Whether each window is the one pixel of the same index.
  [[nodiscard]] bool is_pointwise() const { return kernel == 1 && stride == 1 && padding == 0; }

  // Calls visit(pixel) for those of a window that are inside the map.
  template <class Visit>
  void for_pixels_of(int64 window, const Visit& visit) const {
    int64 pixel = (window * stride) - padding;
    const int64 end = smaller(pixel + (int64{kernel} * dilation), pixels);
    if (pixel < 0) pixel += next_multiple(static_cast<int>(-pixel), dilation);
#pragma unroll 1
    for (; pixel < end; pixel += dilation) visit(pixel);
  }

  // Calls visit(window) for those that hold a pixel.
  template <class Visit>
  void for_windows_with(int64 pixel, const Visit& visit) const {
    int64 start = pixel + padding;
#pragma unroll 1
    for (int tap = 0; tap < kernel && start >= 0; ++tap, start -= dilation) {
      const int64 window = stride == 1 ? start : start / stride;
      if (window * stride == start && window < windows) visit(window);
    }
  }
};

struct Geometry {
  Axis rows;
  Axis columns;

  // The gradient of one pixel's product with one partner: the sum of the gradients of the windows that hold it.
  template <class T>
  [[nodiscard]] Wide<T> pixel_gradient(const View<5>& grad, int64 image, int64 down, int64 across, int64 y,
                                       int64 x) const {
    Wide<T> sum = 0;
    rows.for_windows_with(y, [&](int64 row) {
      columns.for_windows_with(x, [&](int64 column) { sum += grad.load<T>(image, down, across, row, column); });
    });
    return sum;
  }
};

}  // namespace jitops::kernels::correlation
