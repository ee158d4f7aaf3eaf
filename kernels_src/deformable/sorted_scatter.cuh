// The map's gradient. Atomic requests are what limits a scatter, and the samples of a patch of places land on
// the same pixels many times over. So a block locates one sample per thread, and sorts their corners by pixel.
// Teams of kLanes threads then take equal stretches of that list, add up in registers, and make a request only
// where the pixel changes.
#pragma once

#include "common/warp.cuh"
#include "deformable/attention.cuh"
#include "deformable/convolution.cuh"
#include "deformable/launch_shapes.cuh"

namespace jitops::kernels::deformable {

template <int kKind, class T, int kLanes>
struct SortedScatter {
  using Params = Sampling<kKind>;
  static constexpr int kThreads = kScatterThreads;
  // Summed samples share their vector, which is then cached. The others need more loads in flight, and more registers.
  static constexpr int kBatch = Points<kKind>::kSummed ? 2 : 4;
  static constexpr int kBlocksPerProcessor = Points<kKind>::kSummed ? 6 : 4;
  static constexpr int kBuckets = kThreads * kCorners;
  using Counts = Vector<int, kCorners>;
  using Quad = Vector<float, kQuad>;

  // sums[to + channel] += weight * vectors[from + channel]
  struct alignas(16) Share {
    int to;
    int from;
    float weight;
  };

  // No two pixels of a patch of about 40 by 25 have the same bucket. Those that do merely cost more requests.
  static int bucket_of(const Sample<float, int>& sample, int corner) {
    return static_cast<int>(((static_cast<uint32>(sample.y(corner)) * 41) + sample.x(corner)) % kBuckets);
  }

  // Replaces each count with the sum of those before it, and returns the sum of all.
  static int accumulate(Counts (&counts)[kThreads]) {
    __shared__ int warp_totals[kThreads / kWarpSize];
    const Counts own = counts[threadIdx.x];
    const int own_total = own[0] + own[1] + own[2] + own[3];
    const int running = warp_running_sum(own_total);
    if (lane_index() == kWarpSize - 1) warp_totals[warp_index()] = running;
    __syncthreads();
    int before = running - own_total;
    int total = 0;
#pragma unroll
    for (int warp = 0; warp < kThreads / kWarpSize; ++warp) {
      if (warp < warp_index()) before += warp_totals[warp];
      total += warp_totals[warp];
    }
    counts[threadIdx.x] = {before, before + own[0], before + own[0] + own[1], before + own_total - own[3]};
    __syncthreads();
    return total;
  }

  // Lists the corners that lie in the map, bucket by bucket, and returns their number.
  static int sort(const Params& params, const Site<int>& site, int number, bool owns, Share (&shares)[kBuckets]) {
    __shared__ Counts counts[kThreads];
    counts[threadIdx.x] = {};
    const auto sample = owns ? params.points.template locate<float, float>(site, number) : Sample<float, int>{};
    const auto count_of = [&](int corner) -> int& {
      const uint32 bucket = bucket_of(sample, corner);
      return counts[bucket / kCorners][bucket % kCorners];
    };
    __syncthreads();
    int ranks[kCorners]{};
#pragma unroll
    for (int corner = 0; corner < kCorners; ++corner) {
      if (sample.has(corner)) ranks[corner] = atomicAdd(&count_of(corner), 1);
    }
    __syncthreads();
    const int total = accumulate(counts);
    const auto from = params.vector_offset(site, owns ? number : 0);
#pragma unroll
    for (int corner = 0; corner < kCorners; ++corner) {
      if (!sample.has(corner)) continue;
      const auto to = params.map.template offset_as<int>(site.image, sample.pixel(corner), 0, 0);
      shares[count_of(corner) + ranks[corner]] = {to, from, sample.weight(corner)};
    }
    __syncthreads();
    return total;
  }

  static void add(const Share* shares, int count, const T* vectors, float* sums) {
    int to = shares[0].to;
    Quad sum{};
#pragma unroll 1
    for (int first = 0; first < count; first += kBatch) {
      Share batch[kBatch];
      Packed<T, kQuad> grads[kBatch];
#pragma unroll
      for (int index = 0; index < kBatch; ++index) {
        batch[index] = shares[smaller(first + index, count - 1)];
        grads[index] = load_packed<kQuad>(vectors + batch[index].from);
      }
#pragma unroll
      for (int index = 0; index < kBatch; ++index) {
        if (batch[index].to != to) {
          atomic_add_quad(sums + to, sum);
          sum = {};
        }
        to = batch[index].to;
        if (first + index < count) add_scaled(sum, batch[index].weight, unpack<T, kQuad>(grads[index]));
      }
    }
    atomic_add_quad(sums + to, sum);
  }

  static void run(const Params& params) {
    __shared__ Share shares[kBuckets];
    uint32 patch = blockIdx.x;
    uint32 member = threadIdx.x;
    const int head = params.heads.divisor.peel(patch);
    const Portions& portions = params.portions;
    const int number =
        (portions.count.peel(patch) * static_cast<int>(portions.size.value)) + portions.size.peel(member);
    const auto index = static_cast<int>((patch * portions.sites) + member);
    const bool owns = member < portions.sites && index < params.sites_per_head() && number < params.samples;
    const int total = sort(params, params.visit(owns ? index : 0, head), number, owns, shares);

    // An odd length puts the teams of a warp on different banks.
    const int length = ceil_div(total, kThreads / kLanes) | 1;
    const int first = thread_index() / kLanes * length;
    if (first >= total) return;
#pragma unroll 1
    for (int channel = thread_index() % kLanes * kQuad; channel < static_cast<int>(params.channels());
         channel += kLanes * kQuad) {
      add(shares + first, smaller(length, total - first),
          settled(static_cast<const T*>(params.vectors.data) + params.channel_offset(head, channel)),
          settled(params.map.template address<float>(0, 0, head, channel)));
    }
  }
};

}  // namespace jitops::kernels::deformable
