// Deformable convolution: a place is a pixel of the output, a head is an offset group, and a sample is a tap.
//
//   y = output row * stride - padding + tap row * dilation + offset.y,  x likewise,  scale = the mask, or 1
#pragma once

#include "shared/deformable/sample.cuh"

namespace jitops::kernels::deformable {

struct Axis {
  int size;  // of the input
  int taps;
  int stride;
  int padding;
  int dilation;

  // The host has checked that the padded input fits in an int.
  template <class Real, class Index>
  [[nodiscard]] Real position(Index output, Index tap) const {
    return static_cast<Real>((output * stride) - padding + (tap * dilation));
  }
};

template <>
struct Points<convolution> {
  static constexpr bool kSummed = false;

  Axis rows;
  Axis columns;
  Extent output_width;
  Extent tap_columns;
  int64 first_place;               // a large image is sampled a part at a time
  AnyFloatView<4> positions;       // [image, (head, tap, (y, x)), row, column]
  AnyFloatView<4> scales;          // null if there is no mask
  AnyFloatView<4> grad_positions;  // each null unless wanted
  AnyFloatView<4> grad_scales;
  LowestPosition lowest;

  [[nodiscard]] int reorder(int place, int places) const {
    return in_bands(place, static_cast<int>(output_width.size), places);
  }

  template <class Sum, class Real, class Index>
  [[nodiscard]] Point<Sum, Real> read(const Site<Index>& site, Index tap) const {
    const Index y = offset_in(positions, site, tap, 2, 0);
    const Index x = offset_in(positions, site, tap, 2, 1);
    // One branch on the dtype serves both coordinates, so that their loads overlap.
    auto point = positions.with_data([&](const auto* first) {
      return Point<Sum, Real>{static_cast<Real>(widen(first[y])), static_cast<Real>(widen(first[x])), 1};
    });
    if (scales.data != nullptr) point.scale = scales.read_at<Sum>(offset_in(scales, site, tap, 1, 0));
    return point;
  }

  template <class Sum, class Real, class Index>
  [[nodiscard]] Sample<Sum, Index> locate(const Site<Index>& site, Index tap, const Point<Sum, Real>& point) const {
    Index row = static_cast<Index>(first_place) + site.place;
    const Index column = output_width.peel(row);
    const Index tap_column = tap_columns.peel(tap);
    return Sample<Sum, Index>::at({0, rows.size, columns.size}, lowest, rows.position<Real>(row, tap) + point.y,
                                  columns.position<Real>(column, tap_column) + point.x, point.scale);
  }

  template <class Sum, class Index>
  void store(const Site<Index>& site, Index tap, SampleGradient<Sum> gradient) const {
    if (grad_positions.data != nullptr) {
      grad_positions.write_at(gradient.y, offset_in(grad_positions, site, tap, 2, 0));
      grad_positions.write_at(gradient.x, offset_in(grad_positions, site, tap, 2, 1));
    }
    if (grad_scales.data != nullptr) grad_scales.write_at(gradient.scale, offset_in(grad_scales, site, tap, 1, 0));
  }

  // Each tap has `parts` channels.
  template <class Index>
  [[nodiscard]] Index offset_in(const View<4>& view, const Site<Index>& site, Index tap, int parts, int part) const {
    Index row = static_cast<Index>(first_place) + site.place;
    const Index column = output_width.peel(row);
    const Index channel = (((site.head * rows.taps * columns.taps) + tap) * parts) + part;
    return view.offset_as<Index>(site.image, channel, row, column);
  }
};

// For direct_convolution.cuh.
struct SmallConvolution {
  View<4> input;
  View<4> output;
  AnyFloatView<4> weight;
  AnyFloatView<1> bias;  // null if there is none
  Points<convolution> points;
  Extent places;
  Extent groups;
  Extent head_channels;
};

// For implicit_product.cuh.
struct ImplicitConvolution {
  const float* bundles;  // the input, as [bundle, image, pixel, channel]
  const float* bank;     // the weight, as [channel, tap, filter]
  AnyFloatView<1> bias;  // null if there is none
  View<4> output;
  Points<convolution> points;
  int bundle_count;
  int bundle_stride;
  Divisor bundles_per_head;
  Divisor tiles_across;
  Divisor tiles_down;
  bool stores_quads;  // the output's rows divide into aligned runs of four
};

}  // namespace jitops::kernels::deformable
