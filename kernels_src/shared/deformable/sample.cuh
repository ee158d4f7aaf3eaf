// Deformable attention and deformable convolution are one computation. Each place of each image has, for
// each head, a few samples at learned positions:
//
//   vector(channel) = scale * Z(y, x, head, channel)
//
// where Z interpolates bilinearly, and is zero outside the map. Attention sums a place's vectors; convolution
// keeps them apart, as the columns of a matrix product. All else that differs is in Points<kKind>.
#pragma once

#include "common/divisor.cuh"
#include "common/memory.cuh"
#include "common/view.cuh"

namespace jitops::kernels::deformable {

inline constexpr int kCorners = 4;
inline constexpr int64 kMaxSide = int64{1} << 30;

enum Kind : uint8 { attention, convolution };

// Says where samples lie, and stores the gradients of their positions and scales.
template <int kKind>
struct Points;

// Tuned kernels index with int, and generic ones with int64.
template <class Index>
struct Site {
  Index image;
  Index place;
  Index head;
};

// The size of a dimension, for taking flat indices apart.
struct Extent {
  int64 size;
  Divisor divisor;

  static Extent of(int64 size) { return {size, Divisor::of(static_cast<uint32>(clamp<int64>(size, 1, kMaxSide)))}; }

  int64 peel(int64& index) const { return kernels::peel(index, size); }

  int peel(int& index) const {
    auto rest = static_cast<uint32>(index);
    const int coordinate = divisor.peel(rest);
    index = static_cast<int>(rest);
    return coordinate;
  }
};

// A map within a row-major list of pixels.
template <class Index>
struct Plane {
  Index start;
  int height;
  int width;

  // An invalid one has no pixels, and makes its vectors NaN.
  [[nodiscard]] bool is_valid() const { return start >= 0; }
};

// A sample's position and scale, as the caller gave them.
template <class Sum, class Real>
struct Point {
  Real y;
  Real x;
  Sum scale;
};

template <class Sum>
struct SampleGradient {
  Sum y;
  Sum x;
  Sum scale;
};

// The lowest position that is sampled. One at exactly -1 reads zero either way, so this decides only its gradient:
// torchvision gives the right-hand derivative, and mmcv, whose bounds are strict, gives zero.
struct LowestPosition {
  float in_float = -1;
  double in_double = -1;

  static LowestPosition of(bool strict) {
    return strict ? LowestPosition{-1 + 0x1p-24F, -1 + 0x1p-53} : LowestPosition{};
  }

  [[nodiscard]] bool admits(float position) const { return position >= in_float; }
  [[nodiscard]] bool admits(double position) const { return position >= in_double; }
};

// Corners are numbered in reading order.
template <class Sum, class Index>
struct Sample {
  Plane<Index> plane;
  int top;
  int left;
  Sum down;
  Sum across;
  Sum scale;

  // A position that is far away, or NaN, moves to just outside the map before it becomes an integer.
  template <class Real>
  static Sample at(Plane<Index> plane, LowestPosition lowest, Real y, Real x, Sum scale) {
    const bool near = lowest.admits(y) && lowest.admits(x) && y < static_cast<Real>(plane.height) &&
                      x < static_cast<Real>(plane.width);
    if (!near) y = x = -2;
    const Real top = round_down(y);
    const Real left = round_down(x);
    return {plane, static_cast<int>(top), static_cast<int>(left), static_cast<Sum>(y - top), static_cast<Sum>(x - left),
            scale};
  }

  [[nodiscard]] int y(int corner) const { return top + (corner / 2); }
  [[nodiscard]] int x(int corner) const { return left + (corner % 2); }

  [[nodiscard]] bool has(int corner) const {
    return static_cast<uint32>(y(corner)) < static_cast<uint32>(plane.height) &&
           static_cast<uint32>(x(corner)) < static_cast<uint32>(plane.width);
  }

  [[nodiscard]] Index pixel(int corner) const { return plane.start + (Index{y(corner)} * plane.width) + x(corner); }

  [[nodiscard]] Sum row_weight(int row) const { return scale * (row == 1 ? down : 1 - down); }
  [[nodiscard]] Sum weight(int corner) const {
    return row_weight(corner / 2) * (corner % 2 == 1 ? across : 1 - across);
  }

  [[nodiscard]] Sum weight_inside(int corner) const { return has(corner) ? weight(corner) : 0; }

  // From each corner's dot product with the vector's gradient. On a pixel, these are right-hand derivatives.
  [[nodiscard]] SampleGradient<Sum> gradient(const Vector<Sum, kCorners>& dots) const {
    const auto mix = [](Sum first, Sum second, Sum part) { return multiply_add(part, second, (1 - part) * first); };
    const Sum upper = mix(dots[0], dots[1], across);
    const Sum lower = mix(dots[2], dots[3], across);
    return {scale * (lower - upper), scale * mix(dots[1] - dots[0], dots[3] - dots[2], down), mix(upper, lower, down)};
  }
};

// For second derivatives. If it is `directed`, each weight is replaced by its derivative as the sample moves.
template <class Sum>
struct DirectedSample : Sample<Sum, int64> {
  using Plain = Sample<Sum, int64>;
  bool directed;
  Sum along_y;
  Sum along_x;

  [[nodiscard]] Sum weight(int corner) const {
    if (!directed) return Plain::weight(corner);
    Vector<Sum, kCorners> only{};
    only[corner] = 1;
    const SampleGradient<Sum> slope = Plain::gradient(only);
    return (along_y * slope.y) + (along_x * slope.x);
  }

  [[nodiscard]] SampleGradient<Sum> gradient(const Vector<Sum, kCorners>& dots) const {
    if (!directed) return Plain::gradient(dots);
    Plain unscaled = *this;
    unscaled.scale = 1;
    const SampleGradient<Sum> slope = unscaled.gradient(dots);
    // The mixed derivative is the only second one that bilinear weights have.
    const Sum mixed = this->scale * ((dots[3] - dots[2]) - (dots[1] - dots[0]));
    return {along_x * mixed, along_y * mixed, (along_y * slope.y) + (along_x * slope.x)};
  }
};

// Reorders `count` row-major places so that they run down each column of a band of rows in turn. Any few dozen
// that follow each other then form a patch, whose samples share far more pixels than a line's do.
inline int in_bands(int place, int width, int count) {
  constexpr uint32 kBand = 8;
  if (int64{width} * kBand > count) return place;
  const uint32 band_size = kBand * width;
  const uint32 within = place % band_size;
  const uint32 first = place - within;
  return first + band_size > static_cast<uint32>(count)
             ? place
             : static_cast<int>(first + (within % kBand * width) + (within / kBand));
}

// A block of the tuned backward kernel takes the same portion of the samples at each place of a patch.
struct Portions {
  int places;  // that its threads take at once
  Divisor size;
  Divisor count;    // of a site
  Divisor patches;  // of an image
};

template <int kKind>
struct Sampling {
  // [image, pixel, head, channel]. A kernel that only scatters has the sums here too.
  View<4> map;
  // The map's gradient, of type Wide<T>, for the tuned backward kernel.
  View<4> sums;
  // [image, place, sample, group, channel], or their gradient. Groups divide the channels of all heads
  // together. Where samples are summed, there is one vector for them all.
  View<5> vectors;
  Points<kKind> points;
  Extent heads;
  Extent places;
  int64 samples;
  int run;       // generic kernels: how many channels an item takes; no run straddles two groups
  bool ordered;  // the generic scatter
  Portions portions;
  AnyFloatView<4> direction;  // null unless given; only convolution's generic kernels follow it

  [[nodiscard]] int64 images() const { return vectors.size[0]; }
  [[nodiscard]] int64 channels() const { return map.size[3]; }

  // An element of `vectors` lies at the sum of these two offsets.
  template <class Index>
  [[nodiscard]] Index vector_offset(const Site<Index>& site, Index sample) const {
    return vectors.offset_as<Index>(site.image, site.place, Points<kKind>::kSummed ? 0 : sample, 0, 0);
  }

  template <class Index>
  [[nodiscard]] Index channel_offset(Index head, Index channel) const {
    Index group = (head * static_cast<Index>(channels())) + channel;
    if (vectors.size[3] == 1) return vectors.offset_as<Index>(0, 0, 0, 0, group);
    const Index member = peel(group, static_cast<Index>(vectors.size[4]));
    return vectors.offset_as<Index>(0, 0, 0, group, member);
  }

  [[nodiscard]] int sites_per_head() const { return static_cast<int>(images()) * static_cast<int>(places.size); }
};

}  // namespace jitops::kernels::deformable
