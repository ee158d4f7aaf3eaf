// The gradients of the map, the positions and the scales. Atomic requests are what limits a scatter, and the samples of
// a patch of places land on the same pixels many times over. So a block locates a patch's samples, and sorts them
// by pixel. Teams of kLanes threads then take equal stretches of that list, add up in registers, and make a request
// only where the pixel changes. While the requests drain, they also multiply the gradients with the pixels, from which
// each sample's own thread works out the gradients of its position and scale.
#pragma once

#include "shared/deformable/attention.cuh"
#include "shared/deformable/convolution.cuh"
#include "shared/deformable/launch_shapes.cuh"
#include "shared/deformable/share_list.cuh"

namespace jitops::kernels::deformable {

// A thread locates kOwn samples. A lane takes kWidth channels at a time: four, or one. kStride is that of pixels, or 0
// if it is not a constant.
template <int kKind, class T, int kChannels, int kStride, int kWidth, int kLanes, int kOwn, bool kWantsMap,
          bool kWantsPoints>
struct SortedBackward {
  using Params = Sampling<kKind>;
  static constexpr int kThreads = kBackwardSamples / kOwn;
  static constexpr int kBlocksPerSm = 1024 / kThreads;  // which leaves each thread 64 registers
  static constexpr int kBatch = 2;                      // shares whose loads overlap
  using List = ShareList<kThreads, kOwn>;
  static constexpr int kSharedBytes = sizeof(List);
  using Values = Vector<float, kWidth>;

  // The pixel of one parity at which a lane stands.
  struct Foothold {
    int key = PixelPair::outside().code;
    Values sum{};
    Packed<T, kWidth> pixel{};
  };

  // A lane's channels of one image and head.
  struct Lane {
    const Params& params;
    bool is_spare;
    const T* vectors;
    const T* map = nullptr;
    float* sums = nullptr;

    Lane(const Params& given, int image, int head, int channel)
        : params(given), is_spare(kChannels % (kLanes * kWidth) != 0 && channel >= kChannels) {
      if (is_spare) channel = 0;
      vectors = settled(static_cast<const T*>(params.vectors.data) + params.channel_offset(head, channel));
      if constexpr (kWantsPoints)
        map = settled(static_cast<const T*>(params.map.data) +
                      params.map.template offset_as<int>(image, 0, head, channel));
      if constexpr (kWantsMap)
        sums = settled(static_cast<float*>(params.sums.data) +
                       params.sums.template offset_as<int>(image, 0, head, channel));
    }

    template <class Element>
    static Element* pixel_at(Element* first, const View<4>& view, int key, int parity) {
      if constexpr (kStride != 0 && kStride % PixelPair::kStep == 0) {
        return first + (int64{key} * (kStride / PixelPair::kStep)) + (parity * kStride);
      }
      return first + (((key >> kParities) + parity) * static_cast<int>(view.stride[1]));
    }

    void leave(const Foothold& foothold, int parity) const {
      if (!kWantsMap || is_spare || !PixelPair::is_inside(foothold.key)) return;
      float* address = pixel_at(sums, params.sums, foothold.key, parity);
      if constexpr (kWidth == kQuad) {
        atomic_add_quad(address, foothold.sum);
      } else {
        atomic_add(address, foothold.sum[0]);
      }
    }

    // One branch around all of this would cost more, in copies between registers.
    void move(Foothold& foothold, int key, int parity) const {
      const bool moves = key != foothold.key;
      if (kWantsPoints && moves && PixelPair::is_inside(key)) {
        foothold.pixel = load_packed<kWidth>(pixel_at(map, params.map, key, parity));
      }
      if (moves) leave(foothold, parity);
#pragma unroll
      for (int index = 0; index < kWidth; ++index) foothold.sum[index] = moves ? 0 : foothold.sum[index];
      foothold.key = key;
    }
  };

  // Takes the team's stretch of the list once, for the channels from `first_channel`.
  static void walk(const Params& params, List& list, int total, const Site<int>& site, int first_channel) {
    // An odd length puts the teams of a warp on different banks.
    const int length = ceil_div(total, kThreads / kLanes) | 1;
    if (warp_index() * (kWarpSize / kLanes) * length >= total) return;
    const int start = static_cast<int>(threadIdx.x / kLanes) * length;
    const int end = smaller(start + length, total);
    const auto member = static_cast<int>(threadIdx.x % kLanes);
    const Lane lane(params, site.image, site.head, first_channel + (member * kWidth));
    Foothold footholds[kParities];
#pragma unroll 1
    for (int first = start; first < start + length; first += kBatch) {
      Share shares[kBatch];
      Packed<T, kWidth> grads[kBatch];
#pragma unroll
      for (int index = 0; index < kBatch; ++index) {
        shares[index] = list.shares[first + index < end ? first + index : total];
        grads[index] = load_packed<kWidth>(lane.vectors + shares[index].from);
      }
      float terms[kParities * kBatch];
#pragma unroll
      for (int index = 0; index < kBatch; ++index) {
#pragma unroll
        for (int parity = 0; parity < kParities; ++parity)
          lane.move(footholds[parity], shares[index].pixels.key(parity), parity);
        const Values grad = unpack<T, kWidth>(grads[index]);
#pragma unroll
        for (int parity = 0; parity < kParities; ++parity) {
          add_scaled(footholds[parity].sum, shares[index].weights[parity], grad);
          terms[(kParities * index) + parity] =
              lane.is_spare ? 0 : dot(grad, unpack<T, kWidth>(footholds[parity].pixel));
        }
      }
      if constexpr (kWantsPoints) {
        const float sum = team_total<kLanes>(terms);
        const int index = (kParities * first) + member;
        if (member < kParities * kBatch && index < kParities * end) {
          list.dots[index] = first_channel == 0 ? sum : list.dots[index] + sum;
        }
      }
    }
#pragma unroll
    for (int parity = 0; parity < kParities; ++parity) lane.leave(footholds[parity], parity);
  }

  // A thread takes the sample of one number at kOwn sites. Where it has none, it reads the first and drops it.
  struct Claim {
    int image;
    int head;
    int number;
    int places[kOwn];  // -1 for none

    explicit Claim(const Params& params) {
      const Portions& portions = params.portions;
      uint32 block = blockIdx.x;
      uint32 member = threadIdx.x;
      head = params.heads.divisor.peel(block);
      number = (portions.count.peel(block) * static_cast<int>(portions.size.value)) + portions.size.peel(member);
      const int first = (portions.patches.peel(block) * portions.places * kOwn) + static_cast<int>(member);
      image = static_cast<int>(block);
      const bool is_spare = static_cast<int>(member) >= portions.places || number >= static_cast<int>(params.samples);
      if (is_spare) number = 0;
      const auto count = static_cast<int>(params.places.size);
#pragma unroll
      for (int own = 0; own < kOwn; ++own) {
        const int place = first + (own * portions.places);
        places[own] = is_spare || place >= count ? -1 : params.points.reorder(place, count);
      }
    }

    [[nodiscard]] bool has(int own) const { return places[own] >= 0; }
    [[nodiscard]] Site<int> site(int own) const { return {image, larger(places[own], 0), head}; }
  };

  static void run(const Params& params) {
    __shared__ List list;
    const Claim claim(params);
    Point<float, float> points[kOwn];
#pragma unroll
    for (int own = 0; own < kOwn; ++own)
      points[own] = params.points.template read<float, float>(claim.site(own), claim.number);
    Sample<float, int> samples[kOwn];
    int from[kOwn];
#pragma unroll
    for (int own = 0; own < kOwn; ++own) {
      samples[own] = params.points.locate(claim.site(own), claim.number, points[own]);
      if (!claim.has(own)) samples[own].plane.height = 0;
      from[own] = params.vector_offset(claim.site(own), claim.number);
    }
    Receipt receipts[kOwn];
    const int total = list.sort(samples, from, receipts);
#pragma unroll 1
    for (int channel = 0; channel < kChannels; channel += kLanes * kWidth)
      walk(params, list, total, claim.site(0), channel);
    if constexpr (kWantsPoints) {
      __syncthreads();
#pragma unroll
      for (int own = 0; own < kOwn; ++own) {
        if (claim.has(own))
          params.points.store(claim.site(own), claim.number, samples[own].gradient(list.dots_of(receipts[own])));
      }
    }
  }
};

}  // namespace jitops::kernels::deformable
