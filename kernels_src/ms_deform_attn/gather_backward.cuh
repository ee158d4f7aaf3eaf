// A decoder's backward pass in half precision, as a gather. Its pixels get only a few corners each, so clearing float32
// sums, adding to them and rounding them would cost more than the samples do. Here the sums never leave registers.
//
//   1. LocateSamples finds each sample's corners and their weights.
//   2. A block of GatherPixels owns part of the pixels in one head of one image. It puts the corners that fall there on
//      their pixels' linked lists, in shared memory. A team of lanes then walks each list, and replaces each corner's
//      weight by the dot product of its pixel with the output's gradient.
//   3. PointGradients turns a sample's four dot products into the gradients of its position and scale.
#pragma once

#include "common/dynamic_shared.cuh"
#include "common/warp.cuh"
#include "ms_deform_attn/params.cuh"

namespace jitops::kernels::deformable {

// Calls visit(site, number, sample, its index among all) if the thread has a sample.
template <class Visit>
void with_own_sample(const GatherParams& params, const Visit& visit) {
  const uint32 index = (blockIdx.x * kPointThreads) + threadIdx.x;
  uint32 rest = index;
  const int number = params.samples_per_site.peel(rest);
  Site<int> site{static_cast<int>(rest), 0, 0};
  site.head = params.heads.peel(site.image);
  site.place = params.places.peel(site.image);
  if (site.image >= static_cast<int>(params.images())) return;
  visit(site, number, params.points.locate(site, number, params.points.read<float, float>(site, number)), index);
}

struct LocateSamples {
  using Params = GatherParams;
  static constexpr int kThreads = kPointThreads;

  static void run(const Params& params) {
    with_own_sample(params,
                    [&](const Site<int>& /*site*/, int /*number*/, const Sample<float, int>& sample, uint32 index) {
                      params.corners[index] = CornerOffsets::of(sample, 1);
                      params.shares[index] = {sample.weight(0), sample.weight(1), sample.weight(2), sample.weight(3)};
                    });
  }
};

// A team has kLanes lanes, each with kGatherWidth channels. A link is a corner's number within the image and head.
template <class T, int kLanes, bool kWantsPoints>
struct GatherPixels {
  using Params = GatherParams;
  using Values = Vector<float, kGatherWidth>;
  static constexpr int kThreads = kGatherThreads;
  static constexpr int kBlocksPerSm = 2;
  static constexpr int kTurns = smaller(kLanes, 4);

  const Params& params;
  uint32 part;
  Site<int> site;  // the first query's
  int first_sample = ((site.image * static_cast<int>(params.places.size * params.heads.size)) + site.head) *
                     static_cast<int>(params.samples);
  uint32* first_links = dynamic_shared<uint32>();  // for each slot
  uint16* next_links = reinterpret_cast<uint16*>(first_links + params.slots);

  static int member() { return thread_index() % kLanes; }

  // Turns a sample's number within the image and head into its index from `first_sample`, and returns its query.
  int find_sample(uint32& number) const {
    uint32 query = number;
    params.samples_per_site.peel(query);
    number += query * static_cast<uint32>((params.heads.size - 1) * params.samples);
    return static_cast<int>(query);
  }

  void link_corners(CornerOffsets corners, uint32 number) const {
#pragma unroll
    for (int corner = 0; corner < kCorners; ++corner) {
      const uint32 pixel = corners.offset(corner, 1);
      const uint32 run = pixel / kRunPixels;
      if (!corners.has(corner) || (run & ((1U << params.part_bits) - 1)) != part) continue;
      const uint32 slot = ((run >> params.part_bits) * kRunPixels) + (pixel % kRunPixels);
      const uint32 link = (number * kCorners) + corner;
      next_links[link] = static_cast<uint16>(atomicExch(first_links + slot, link));
    }
  }

  void make_lists() const {
    constexpr int kInFlight = 4;
    const auto count = static_cast<uint32>(params.places.size * params.samples);
#pragma unroll 1
    for (uint32 first = threadIdx.x; first < count; first += kInFlight * kThreads) {
      CornerOffsets corners[kInFlight]{};
#pragma unroll
      for (int turn = 0; turn < kInFlight; ++turn) {
        uint32 index = first + (turn * kThreads);
        if (index >= count) continue;
        find_sample(index);
        corners[turn] = params.corners[first_sample + index];
      }
#pragma unroll
      for (int turn = 0; turn < kInFlight; ++turn) link_corners(corners[turn], first + (turn * kThreads));
    }
  }

  // Returns the sums of a list. Every lane of the warp must call this.
  [[nodiscard]] Values walk(uint32 link, const Packed<T, kGatherWidth>& pixel) const {
    const T* grads = settled(static_cast<const T*>(params.vectors.data) + params.vector_offset(site, 0) +
                             (((site.head * kLanes) + member()) * kGatherWidth));
    float* shares = settled(&params.shares[first_sample][0]);
    Values sums{};
#pragma unroll 1
    while (ballot(link != kNoLink) != 0) {
      // Several links at a time, so that their loads overlap.
      Packed<T, kGatherWidth> loaded[kTurns]{};
      float weights[kTurns]{};
      int own_share = -1;
#pragma unroll
      for (int turn = 0; turn < kTurns; ++turn) {
        if (link == kNoLink) continue;
        uint32 index = link / kCorners;
        const int query = find_sample(index);
        const auto share = static_cast<int>((index * kCorners) + (link % kCorners));
        loaded[turn] = load_packed<kGatherWidth>(grads + (query * static_cast<int>(params.vectors.stride[1])));
        weights[turn] = shares[share];
        if (member() == turn) own_share = share;
        link = next_links[link];
      }
      float products[kTurns];
#pragma unroll
      for (int turn = 0; turn < kTurns; ++turn) {
        const Values grad = unpack<T, kGatherWidth>(loaded[turn]);
        add_scaled(sums, weights[turn], grad);
        products[turn] = dot(grad, unpack<T, kGatherWidth>(pixel));
      }
      if constexpr (kWantsPoints) {
        const float total = team_total<kLanes>(products);
        __syncwarp();
        if (own_share >= 0) shares[own_share] = total;
      }
    }
    return sums;
  }

  void take_slot(int slot) const {
    const auto pixel =
        static_cast<int>(((((slot / kRunPixels) << params.part_bits) + part) * kRunPixels) + (slot % kRunPixels));
    const auto address = [&](const View<4>& map) {
      return static_cast<T*>(map.data) + map.offset_as<int>(site.image, pixel, site.head, member() * kGatherWidth);
    };
    const uint32 link = first_links[slot];
    Packed<T, kGatherWidth> values{};
    if (kWantsPoints && link != kNoLink) values = load_streaming<kGatherWidth>(address(params.map));
    const Values sums = walk(link, values);
    if (pixel < static_cast<int>(params.map.size[1])) store_streaming(address(params.sums), sums);
  }

  static void run(const Params& params) {
    __shared__ int slots_left;
    Site<int> site{static_cast<int>(blockIdx.x), 0, 0};
    site.head = params.heads.peel(site.image);
    const uint32 part = site.image & ((1U << params.part_bits) - 1);
    site.image >>= params.part_bits;
    const GatherPixels block{params, part, site};
    for (int slot = thread_index(); slot < params.slots; slot += kThreads) block.first_links[slot] = kNoLink;
    if (thread_index() == 0) slots_left = params.slots;
    __syncthreads();
    block.make_lists();
    __syncthreads();

    // The last levels have the longest lists, so they start first.
    constexpr int kTeams = kWarpSize / kLanes;
    while (true) {
      const int end = from_lane(lane_index() == 0 ? atomicAdd(&slots_left, -kTeams) : 0, 0);
      if (end <= 0) break;
      block.take_slot(end - kTeams + (lane_index() / kLanes));
    }
  }
};

struct PointGradients {
  using Params = GatherParams;
  static constexpr int kThreads = kPointThreads;

  static void run(const Params& params) {
    with_own_sample(params, [&](const Site<int>& site, int number, const Sample<float, int>& sample, uint32 index) {
      Vector<float, kCorners> dots = params.shares[index];
#pragma unroll
      for (int corner = 0; corner < kCorners; ++corner) dots[corner] = sample.has(corner) ? dots[corner] : 0;
      params.points.store(site, number, sample.gradient(dots));
    });
  }
};

}  // namespace jitops::kernels::deformable
