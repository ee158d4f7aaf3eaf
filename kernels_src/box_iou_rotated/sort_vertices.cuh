// The one native step of mmcv's diff_iou_rotated_2d, whose Python code finds the points at which two boxes may
// meet and later sums the area. An item puts one pair's points in order around the origin, which is their mean.
#pragma once

#include "common/rotation.cuh"
#include "common/view.cuh"

namespace jitops::kernels::box_iou_rotated {

struct SortVertices {
  static constexpr int kCandidates = 24;  // the boxes' corners, then the crossings of their sides
  static constexpr int kCorners = 8;
  static constexpr int kMostVertices = 8;

  struct Params {
    AnyFloatView<4> vertices;
    View<3> mask;
    View<3> order;  // the vertices, the first of them again, and padding
  };

  struct Vertex {
    Point<double> point;
    double bearing;
    int index;
  };

  // Grows with the angle from the x axis, from 0 to 4.
  static double bearing_of(Point<double> point) {
    const double length = magnitude(point.x) + magnitude(point.y);
    if (length == 0) return 0;
    return point.y >= 0 ? 1 - (point.x / length) : 3 + (point.x / length);
  }

  static void insert(Vertex* ring, int& count, const Vertex& vertex) {
    for (int place = 0; place < count; ++place) {
      if (ring[place].point.x == vertex.point.x && ring[place].point.y == vertex.point.y) return;
    }
    int place = count++;
    for (; place > 0 && ring[place - 1].bearing > vertex.bearing; --place) ring[place] = ring[place - 1];
    ring[place] = vertex;
  }

  // Rounding can make several points of one vertex. The one that adds least to the area goes.
  static void drop_flattest(Vertex* ring, int& count) {
    int flattest = 0;
    auto least = infinity<double>();
    for (int place = 0; place < count; ++place) {
      const Point<double> a = ring[(place + count - 1) % count].point;
      const Point<double> b = ring[place].point;
      const Point<double> c = ring[(place + 1) % count].point;
      if (const double ear = magnitude(((b.x - a.x) * (c.y - a.y)) - ((b.y - a.y) * (c.x - a.x))); ear < least) {
        least = ear;
        flattest = place;
      }
    }
    for (--count; flattest < count; ++flattest) ring[flattest] = ring[flattest + 1];
  }

  static void item(const Params& params, int64 index) {
    const int64 pair = peel(index, params.mask.size[1]);
    const int64 batch = index;
    Vertex ring[kCandidates];
    int count = 0;
    int unused = -1;  // the caller zeroes the crossings that are masked out, so they add no area
    for (int candidate = 0; candidate < kCandidates; ++candidate) {
      if (*params.mask.address<uint8>(batch, pair, candidate) != 0) {
        const Point<double> point{params.vertices.read<double>(batch, pair, candidate, 0),
                                  params.vertices.read<double>(batch, pair, candidate, 1)};
        insert(ring, count, {point, bearing_of(point), candidate});
      } else if (candidate >= kCorners && unused < 0) {
        unused = candidate;
      }
    }
    while (count > kMostVertices) drop_flattest(ring, count);

    // Repeating a vertex adds no area either.
    const int padding = unused >= 0 ? unused : ring[0].index;
    for (int place = 0; place <= kMostVertices; ++place) {
      *params.order.address<int32>(batch, pair, place) =
          count >= 3 && place <= count ? ring[place % count].index : padding;
    }
  }
};

}  // namespace jitops::kernels::box_iou_rotated
