// Attention with so few queries that the GPU is not full, and the time is that of a chain of waits for memory. A warp
// owns one site, so that the chain has two links: each lane locates one sample, and then teams of kLanes lanes, side by
// side along the channels, read the corners of all the samples at once.
#pragma once

#include "common/warp.cuh"
#include "ms_deform_attn/params.cuh"
#include "shared/deformable/corner_offsets.cuh"

namespace jitops::kernels::deformable {

// A head has kLanes * kWidth channels.
template <class T, int kSamples, int kWidth, int kLanes>
struct SiteWarp {
  static constexpr int kTeams = kWarpSize / kLanes;
  static constexpr int kTurns = ceil_div(kSamples, kTeams);
  using Pixels = Packed<T, kWidth>[kTurns][kCorners];

  const Sampling<attention>& params;
  Site<int> site{};

  explicit SiteWarp(const Sampling<attention>& given) : params(given) {
    site.image = (static_cast<int>(blockIdx.x) * (kSiteThreads / kWarpSize)) + warp_index();
    site.head = params.heads.peel(site.image);
    site.place = params.places.peel(site.image);
  }

  [[nodiscard]] bool exists() const { return site.image < static_cast<int>(params.images()); }

  // Spare lanes repeat the last.
  [[nodiscard]] Sample<float, int> own_sample() const {
    const int number = smaller(lane_index(), kSamples - 1);
    return params.points.locate(site, number, params.points.read<float, float>(site, number));
  }

  static int channel() { return lane_index() % kLanes * kWidth; }
  static int sample_at(int turn) { return (turn * kTeams) + (lane_index() / kLanes); }

  [[nodiscard]] T* vector() const {
    return static_cast<T*>(params.vectors.data) + params.vector_offset(site, 0) +
           params.channel_offset(site.head, channel());
  }

  template <class Element>
  [[nodiscard]] Element* corner_in(const View<4>& map, CornerOffsets corners, int corner) const {
    return static_cast<Element*>(map.data) + map.offset_as<int>(site.image, 0, site.head, channel()) +
           corners.offset(corner, map.stride[1]);
  }

  static CornerOffsets corners_at(int turn, CornerOffsets own) {
    const CornerOffsets found{from_lane(own.first, sample_at(turn)), from_lane(own.shape, sample_at(turn))};
    return sample_at(turn) < kSamples ? found : CornerOffsets{};
  }

  void load(CornerOffsets own, Pixels& pixels) const {
#pragma unroll
    for (int turn = 0; turn < kTurns; ++turn) {
      const CornerOffsets corners = corners_at(turn, own);
#pragma unroll
      for (int corner = 0; corner < kCorners; ++corner) {
        if (corners.has(corner)) pixels[turn][corner] = load_packed<kWidth>(corner_in<T>(params.map, corners, corner));
      }
    }
  }
};

template <class T, int kSamples, int kWidth, int kLanes>
struct SiteForward {
  using Params = Sampling<attention>;
  using Warp = SiteWarp<T, kSamples, kWidth, kLanes>;
  static constexpr int kThreads = kSiteThreads;

  static void run(const Params& params) {
    const Warp warp(params);
    if (!warp.exists()) return;
    const auto sample = warp.own_sample();
    typename Warp::Pixels pixels{};
    warp.load(CornerOffsets::or_first_pixel(sample, params.map.stride[1]), pixels);
    const auto weights = lane_index() < kSamples ? corner_weights(sample) : Vector<float, kCorners>{};
    Vector<float, kWidth> sums{};
#pragma unroll
    for (int item = 0; item < Warp::kTurns * kCorners; ++item) {
      const int turn = item / kCorners;
      const int corner = item % kCorners;
      add_scaled(sums, from_lane(weights[corner], Warp::sample_at(turn)), unpack<T, kWidth>(pixels[turn][corner]));
    }
#pragma unroll
    for (int distance = kLanes; distance < kWarpSize; distance *= 2) {
#pragma unroll
      for (int member = 0; member < kWidth; ++member)
        sums[member] += __shfl_xor_sync(kAllLanes, sums[member], distance);
    }
    if (lane_index() < kLanes) store_vector(warp.vector(), sums);
  }
};

// Both the map and its sums are given, with the same strides.
template <class T, int kSamples, int kLanes>
struct SiteBackward {
  using Params = Sampling<attention>;
  using Warp = SiteWarp<T, kSamples, kQuad, kLanes>;
  using Quad = Vector<float, kQuad>;
  static constexpr int kThreads = kSiteThreads;

  static void scatter(const Warp& warp, const Sample<float, int>& sample, CornerOffsets own, const Quad& grad) {
#pragma unroll
    for (int turn = 0; turn < Warp::kTurns; ++turn) {
      const CornerOffsets corners = Warp::corners_at(turn, own);
#pragma unroll
      for (int corner = 0; corner < kCorners; ++corner) {
        const float weight = from_lane(sample.weight(corner), Warp::sample_at(turn));
        if (!corners.has(corner)) continue;
        atomic_add_quad(warp.template corner_in<float>(warp.params.sums, corners, corner),
                        {weight * grad[0], weight * grad[1], weight * grad[2], weight * grad[3]});
      }
    }
  }

  static void run(const Params& params) {
    const Warp warp(params);
    if (!warp.exists()) return;
    const auto packed_grad = load_packed<kQuad>(warp.vector());
    const auto sample = warp.own_sample();
    const auto own = CornerOffsets::of(sample, params.map.stride[1]);
    typename Warp::Pixels pixels{};
    warp.load(own, pixels);
    const Quad grad = unpack<T, kQuad>(packed_grad);
    scatter(warp, sample, own, grad);

    Vector<float, kCorners> dots{};
#pragma unroll
    for (int turn = 0; turn < Warp::kTurns; ++turn) {
      float parts[kCorners];
#pragma unroll
      for (int corner = 0; corner < kCorners; ++corner)
        parts[corner] = dot(grad, unpack<T, kQuad>(pixels[turn][corner]));
      const float total = team_total<kLanes>(parts);
#pragma unroll
      for (int corner = 0; corner < kCorners; ++corner) {
        const float found = from_lane(total, (lane_index() % Warp::kTeams * kLanes) + corner);
        if (lane_index() / Warp::kTeams == turn && own.has(corner)) dots[corner] = found;
      }
    }
    if (lane_index() < kSamples) params.points.store(warp.site, lane_index(), sample.gradient(dots));
  }
};

}  // namespace jitops::kernels::deformable
