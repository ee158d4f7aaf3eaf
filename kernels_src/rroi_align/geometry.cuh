// Where rroi_align's samples fall. A box is (image, cx, cy, height, width, degrees), and its bins are squares.
//
//   corner(i, j) = centre + rotated((j - R / 2, i - PH / 2) * height / PH),  R = PH * width / height
//   output[k, c, p, q] = bilinear(map[image of k, c], middle of the bin's rounded bounding box), or 0 if q > R
//
// Row 0 and column 0 of the map count as zero: trained weights depend on it.
#pragma once

#include "common/rotation.cuh"
#include "shared/pooling/loops.cuh"

namespace jitops::kernels::rroi_align {

using pooling::Problem;
using pooling::round_to_nearest;

inline constexpr int kBoxColumns = 6;

template <class Real>
Real without_whole_turns(Real degrees) {
#ifdef __CUDA_ARCH__
  return fmod(degrees, Real{360});
#else
  return static_cast<Real>(__builtin_fmod(degrees, 360));
#endif
}

// Exact at right angles.
template <class Real>
Rotation<Real> rotation_by(Real degrees) {
  const Real turn = without_whole_turns(degrees);
  const Real quarters = round_to_nearest(turn * static_cast<Real>(1.0 / 90));
  const Real radians = (turn - (90 * quarters)) * static_cast<Real>(0.017453292519943295);  // NOLINT(*-std-numbers)
  return Rotation<Real>::by_parts(static_cast<int>(quarters), radians);
}

// A sample lies on a pixel or midway between two, so along an axis it has up to two taps of equal weight.
struct Taps {
  int first;
  int count;
  float weight;

  // Only pixels 1 to `last` count.
  template <class Real>
  static Taps around(Real twice, int last) {
    if (!(twice > 0 && twice < static_cast<Real>(1 << 30))) return {};
    const auto halves = static_cast<int>(twice);
    const int first = larger(halves / 2, 1);
    return {first, larger(smaller((halves + 1) / 2, last) - first + 1, 0), halves % 2 == 0 ? 1.0F : 0.5F};
  }
};

struct Sample {
  Taps rows;
  Taps columns;

  [[nodiscard]] bool is_empty() const { return rows.count == 0 || columns.count == 0; }
  [[nodiscard]] float weight() const { return rows.weight * columns.weight; }
  [[nodiscard]] bool has_tap(int down, int across) const { return down < rows.count && across < columns.count; }
};

// Twice a sample's coordinates, which are therefore whole. A bin without one has (0, 0), where nothing is read.
template <class Real>
struct Position {
  Real twice_y;
  Real twice_x;

  // `lowest` and `highest` bound the bin's corners. Each is clamped on its own side alone.
  static Real twice_middle(Real lowest, Real highest, int64 map_size) {
    const auto last = static_cast<Real>(static_cast<int>(map_size - 1));
    return larger<Real>(round_to_nearest(lowest), 0) + smaller(round_to_nearest(highest), last);
  }

  // Leaves out the map's last `margin` rows and columns.
  [[nodiscard]] Sample sample(const View<4>& map, int margin = 0) const {
    return {Taps::around(twice_y, static_cast<int>(map.size[2]) - 1 - margin),
            Taps::around(twice_x, static_cast<int>(map.size[3]) - 1 - margin)};
  }
};

template <class Real>
struct Lattice {
  Real centre_x;
  Real centre_y;
  Real side;
  Real rows;
  Real columns;  // R, or -1 for a box with no area
  Rotation<Real> rotation;

  Lattice(const Problem& problem, const Real* box)
      : centre_x(box[1] * static_cast<Real>(problem.scale)),
        centre_y(box[2] * static_cast<Real>(problem.scale)),
        rows(static_cast<Real>(static_cast<int>(problem.pooled.size[2]))),
        rotation(rotation_by(box[5])) {
    side = box[3] * static_cast<Real>(problem.scale) / rows;
    columns = box[3] > 0 && box[4] > 0 ? rows * box[4] / box[3] : -1;
  }

  [[nodiscard]] bool is_active(int column) const { return static_cast<Real>(column) <= columns; }

  [[nodiscard]] Sample sample(const View<4>& map, int row, int column) const {
    return is_active(column) ? position(map, row, column).sample(map) : Sample{};
  }

  [[nodiscard]] Position<Real> position(const View<4>& map, int row, int column) const {
    if (!is_active(column)) return {};
    auto left = infinity<Real>();
    Real top = left;
    Real right = -left;
    Real bottom = -left;
#pragma unroll
    for (int corner = 0; corner < 4; ++corner) {
      const int i = row + (corner / 2);
      const int j = column + (corner % 2);
      const Real along = (static_cast<Real>(j) - (columns / 2)) * side;
      const Real down = (static_cast<Real>(i) - (rows / 2)) * side;
      const Real x = centre_x + (along * rotation.cosine) + (down * rotation.sine);
      const Real y = centre_y - (along * rotation.sine) + (down * rotation.cosine);
      if (!is_finite(x) || !is_finite(y)) return {};
      left = smaller(left, x);
      right = larger(right, x);
      top = smaller(top, y);
      bottom = larger(bottom, y);
    }
    return {Position<Real>::twice_middle(top, bottom, map.size[2]),
            Position<Real>::twice_middle(left, right, map.size[3])};
  }
};

}  // namespace jitops::kernels::rroi_align
