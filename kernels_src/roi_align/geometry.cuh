// Where a roi's samples fall. Every roi_align kernel, forward and backward, gets its geometry here.
//
//   output[k, c, p, q] = mean over samples (a, b) of bilinear(map[image of k, c], y(p, a), x(q, b))
//   y(p, a) = top + (p + (a + 0.5) / samples) * bin height
//
// The two axes are independent, which the tuned kernels exploit.
#pragma once

#include "common/view.cuh"

namespace jitops::kernels::roi_align {

inline constexpr int kMaxLevels = 8;

struct Level {
  View<4> map;  // features in the forward pass, their gradient in the backward pass
  double scale;
};

// roi_align is the case of a single level.
struct Pooling {
  AnyFloatView<2> boxes;  // rows of (image, x1, y1, x2, y2)
  View<4> pooled;         // the output, or its gradient
  int sampling_ratio;     // adaptive unless positive
  bool aligned;
  bool inclusive;  // mmdetection 1.x's boxes, in place of either setting of `aligned`
  int level_count;
  double canonical_scale;  // a box with this side...
  double canonical_level;  // ...belongs to this level...
  double finest_level;     // ...counting so that levels[0] is this one
  Level levels[kMaxLevels];
};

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

// The level that a box's area assigns it to; -1 if the area is negative or not a number.
template <class Real>
int level_of(const Pooling& pooling, Real width, Real height) {
  if (pooling.level_count == 1) return 0;
  const Real side = square_root(width * height);
  if (is_nan(side)) return -1;
  const Real octaves = binary_log(side / static_cast<Real>(pooling.canonical_scale));
  const Real level = round_down(static_cast<Real>(pooling.canonical_level) + octaves + static_cast<Real>(1e-6));
  const auto coarsest = static_cast<Real>(pooling.level_count - 1);
  return static_cast<int>(clamp<Real>(level - static_cast<Real>(pooling.finest_level), 0, coarsest));
}

// A row of `boxes`, placed on its level's map.
template <class Real>
struct Box {
  bool has_image;
  int64 image;
  int level;
  Interval<Real> down;
  Interval<Real> across;

  static Box read(const Pooling& pooling, int64 index) {
    Real row[5];
    pooling.boxes.read_row(index, row);
    if (!is_image_index(row[0], pooling.levels[0].map.size[0])) return {.level = -1};
    const int level = level_of(pooling, row[3] - row[1], row[4] - row[2]);
    const auto scale = static_cast<Real>(pooling.levels[larger(level, 0)].scale);
    const auto between = [&](Real low, Real high) {
      return pooling.inclusive ? Interval<Real>::inclusive(low, high, scale)
                               : Interval<Real>::on_map(low, high, scale, pooling.aligned);
    };
    return {true, static_cast<int64>(row[0]), level, between(row[2], row[4]), between(row[1], row[3])};
  }
};

// A box divided into bins and samples.
template <class Real>
struct Roi {
  bool has_samples;  // otherwise every output is `fill`, and there is no gradient
  float fill;
  int level;
  int64 image;
  Axis<Real> rows;
  Axis<Real> columns;

  static Roi read(const Pooling& pooling, int64 index) {
    const Box<Real> box = Box<Real>::read(pooling, index);
    // Raising an error would cost a synchronisation, so a GPU answers a wrong image index with NaN.
    if (box.level < 0) return {.fill = box.has_image ? 0 : quiet_nan<float>()};
    const View<4>& map = pooling.levels[box.level].map;
    const auto rows = Axis<Real>::make(box.down, pooling.pooled.size[2], map.size[2], pooling.sampling_ratio);
    const auto columns = Axis<Real>::make(box.across, pooling.pooled.size[3], map.size[3], pooling.sampling_ratio);
    return {rows.has_samples() && columns.has_samples(), 0, box.level, box.image, rows, columns};
  }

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

}  // namespace jitops::kernels::roi_align
