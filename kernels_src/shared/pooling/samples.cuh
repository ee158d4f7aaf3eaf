// Where a roi's samples fall. roi_align and its relatives, forward and backward, get their geometry here.
//
//   output[k, c, p, q] = mean over samples (a, b) of bilinear(map[image of k, c], y(p, a), x(q, b))
//   y(p, a) = top + (p + (a + 0.5) / samples) * bin height
//
// The two axes are independent, which the tuned kernels exploit.
#pragma once

#include "common/memory.cuh"
#include "common/view.cuh"

namespace jitops::kernels::pooling {

// One coordinate of a sample: its two neighbouring pixels, and the share of the second.
template <class Real>
struct Sample {
  bool inside;
  int low;
  int high;
  Real fraction;

  // A sample up to one pixel outside the map is clamped to its edge; any further out counts as zero.
  static Sample at(Real position, int size) {
    const bool inside = position >= -1 && position <= static_cast<Real>(size);
    if (!inside) return {};
    const Real clamped = larger<Real>(position, 0);
    const int low = static_cast<int>(clamped);
    if (low >= size - 1) return {true, size - 1, size - 1, 0};
    return {true, low, low + 1, clamped - static_cast<Real>(low)};
  }
};

// `first` is a float because an adaptive count has no upper bound.
template <class Real>
struct SampleRange {
  Real first;
  int count;
};

// Conservative: where the neighbours of samples between two positions may lie.
template <class Real>
struct Reach {
  Real low;
  Real high;

  static Reach of(Real from, Real to) {
    const Real slack = 1 + (larger(magnitude(from), magnitude(to)) * static_cast<Real>(1e-6));
    return {smaller(from, to) - slack, larger(from, to) + slack};
  }
};

// Pixels [first, end) along one axis.
struct Span {
  int first;
  int end;

  template <class Real>
  [[nodiscard]] bool is_near(Real from, Real to) const {
    const auto reach = Reach<Real>::of(from, to);
    return reach.high >= static_cast<Real>(first) && reach.low <= static_cast<Real>(end);
  }
};

template <class Real>
struct Interval {
  Real start;
  Real length;

  static Interval on_map(Real low, Real high, Real scale, bool aligned) {
    const Real shift = aligned ? 0.5 : 0;
    const Real start = (low * scale) - shift;
    const Real length = ((high * scale) - shift) - start;
    return {start, aligned || !is_finite(length) ? length : larger<Real>(length, 1)};
  }

  // `high` names the last pixel covered. There is no shift and no minimum length.
  static Interval inclusive(Real low, Real high, Real scale) {
    const Real start = low * scale;
    const Real length = ((high + 1) * scale) - start;
    return {start, is_finite(length) ? larger<Real>(length, 0) : length};
  }
};

template <class Real>
struct Axis {
  Real start;
  Real bin_size;
  Real samples;  // per bin
  int size;      // of the map
  bool adaptive;

  static Axis make(Interval<Real> interval, int64 bins, int64 map_size, int sampling_ratio) {
    const Real bin_size = interval.length / static_cast<Real>(static_cast<int>(bins));
    const bool adaptive = sampling_ratio <= 0;
    const Real samples = adaptive ? larger<Real>(round_up(bin_size), 0) : static_cast<Real>(sampling_ratio);
    return {interval.start, bin_size, samples, static_cast<int>(map_size), adaptive};
  }

  [[nodiscard]] bool has_samples() const { return is_finite(bin_size) && samples > 0 && size > 0; }

  [[nodiscard]] bool has_few_samples() const { return !adaptive || samples <= 8; }

  [[nodiscard]] Real bin_start(int bin) const { return start + (static_cast<Real>(bin) * bin_size); }

  // The samples of a bin that can touch the pixels, and a few on either side.
  // Adaptive samples are over half a pixel apart, so the map bounds the work however large the box.
  [[nodiscard]] SampleRange<Real> samples_near(int bin, Span pixels) const {
    if (has_few_samples()) return {0, static_cast<int>(samples)};
    const Real spacing = bin_size / samples;
    const auto sample_at = [&](int pixel) { return round_down((static_cast<Real>(pixel) - bin_start(bin)) / spacing); };
    const Real first = clamp<Real>(sample_at(pixels.first - 1) - 2, 0, samples);
    const Real end = clamp<Real>(sample_at(pixels.end) + 3, 0, samples);
    const auto most = static_cast<Real>((2 * (pixels.end - pixels.first)) + 8);
    return {first, static_cast<int>(smaller(end - first, most))};
  }

  [[nodiscard]] SampleRange<Real> samples_of(int bin) const { return samples_near(bin, {0, size}); }

  [[nodiscard]] Real position(int bin, Real number) const {
    return bin_start(bin) + ((number + Real{0.5}) * bin_size / samples);
  }

  [[nodiscard]] Sample<Real> sample(int bin, SampleRange<Real> range, int index) const {
    return Sample<Real>::at(position(bin, range.first + static_cast<Real>(index)), size);
  }
};

// An index is truncated, so anything above -1 names image 0.
template <class Real>
bool is_image_index(Real index, int64 images) {
  return index > -1 && index < static_cast<Real>(images);
}

// A box divided into bins and samples.
template <class Real>
struct Roi {
  bool has_samples;  // otherwise every output is `fill`, and there is no gradient
  float fill;
  int level;
  int64 image;
  Axis<Real> rows;
  Axis<Real> columns;

  [[nodiscard]] Real sample_weight() const { return 1 / (rows.samples * columns.samples); }

  // Calls visit(y, x) for a bin's samples in row-major order, those outside the map included.
  template <class Visit>
  void for_each_sample(int row, int column, const Visit& visit) const {
    const SampleRange<Real> down = rows.samples_of(row);
    const SampleRange<Real> across = columns.samples_of(column);
    for (int a = 0; a < down.count; ++a) {
      const Sample<Real> y = rows.sample(row, down, a);
      for (int b = 0; b < across.count; ++b) visit(y, columns.sample(column, across, b));
    }
  }
};

// Calls visit(y, x, weight) for the four neighbours of a sample that lies inside the map.
template <class Sum, class Real, class Visit>
void for_each_neighbour(const Sample<Real>& y, const Sample<Real>& x, const Visit& visit) {
  if (!y.inside || !x.inside) return;
  const auto down = static_cast<Sum>(y.fraction);
  const auto right = static_cast<Sum>(x.fraction);
  visit(y.low, x.low, (1 - down) * (1 - right));
  visit(y.low, x.high, (1 - down) * right);
  visit(y.high, x.low, down * (1 - right));
  visit(y.high, x.high, down * right);
}

// Channels that share one pass over a bin's geometry.
inline constexpr int kChannelGroup = 8;

// The bin's mean in channels [first, first + kCount). Channels past the end repeat the last.
template <class T, int kCount, class Real, template <class> class AnyRoi>
Vector<Wide<T>, kCount> average_bin(const AnyRoi<Real>& roi, const View<4>& map, int64 first, int row, int column) {
  Vector<Wide<T>, kCount> sums{};
  int64 planes[kCount];
#pragma unroll
  for (int channel = 0; channel < kCount; ++channel) {
    planes[channel] = (smaller(first + channel, map.size[1] - 1) - first) * map.stride[1];
  }
  roi.for_each_sample(row, column, [&](const Sample<Real>& y, const Sample<Real>& x) {
    for_each_neighbour<Wide<T>>(y, x, [&](int pixel_y, int pixel_x, Wide<T> weight) {
      const T* pixel = map.address<T>(roi.image, first, pixel_y, pixel_x);
#pragma unroll
      for (int channel = 0; channel < kCount; ++channel) {
        sums[channel] = multiply_add(weight, widen(pixel[planes[channel]]), sums[channel]);
      }
    });
  });
#pragma unroll
  for (int channel = 0; channel < kCount; ++channel) sums[channel] *= static_cast<Wide<T>>(roi.sample_weight());
  return sums;
}

}  // namespace jitops::kernels::pooling
