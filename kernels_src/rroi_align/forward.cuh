// rroi_align with 32-bit offsets. A block owns kThreads bins of one roi, in kSlab channels; a thread places one
// bin's sample, and then takes it from kBatch channels at a time.
#pragma once

#include "rroi_align/geometry.cuh"

namespace jitops::kernels::rroi_align {

inline constexpr int kForwardThreads = 128;
inline constexpr int kForwardSlab = 32;

#if defined(__CUDA_ARCH__) || defined(JITOPS_EMULATOR)

template <class T, class Real>
struct SlabForward {
  using Params = Problem;
  using Sum = Wide<T>;
  static constexpr int kThreads = kForwardThreads;
  static constexpr int kBlocksPerSm = 8;
  static constexpr int kSlab = kForwardSlab;
  static constexpr int kBatch = 8;

  // Channels past the end repeat the last.
  static Vector<Sum, kBatch> take(const View<4>& map, const Sample& sample, const T* corner, int channels) {
    const auto stride = [&](int dimension) { return static_cast<int>(map.stride[dimension]); };
    T taps[4][kBatch]{};
#pragma unroll
    for (int tap = 0; tap < 4; ++tap) {
      if (!sample.has_tap(tap / 2, tap % 2)) continue;
      const T* pixel = settled(corner + ((tap / 2 * stride(2)) + (tap % 2 * stride(3))));
#pragma unroll
      for (int member = 0; member < kBatch; ++member) {
        taps[tap][member] = pixel[smaller(member, channels - 1) * stride(1)];
      }
    }
    Vector<Sum, kBatch> sums{};
#pragma unroll
    for (const auto& tap : taps) {
#pragma unroll
      for (int member = 0; member < kBatch; ++member) {
        sums[member] = multiply_add(Sum{sample.weight()}, widen(tap[member]), sums[member]);
      }
    }
    return sums;
  }

  static void run(const Problem& problem) {
    const View<4>& output = problem.pooled;
    const auto size = [&](int dimension) { return static_cast<uint32>(output.size[dimension]); };
    uint32 roi = blockIdx.x;
    uint32 row = (peel(roi, ceil_div(size(2) * size(3), kThreads)) * kThreads) + threadIdx.x;
    const auto column = static_cast<int>(peel(row, size(3)));
    const auto first_channel = static_cast<int>(peel(roi, ceil_div(size(1), kSlab)) * kSlab);
    const int channels = smaller(kSlab, static_cast<int>(size(1)) - first_channel);
    if (row >= size(2)) return;

    const pooling::Box<Real, kBoxColumns> box(problem, roi);
    const Sample sample =
        box.is_usable ? Lattice<Real>(problem, box.row).sample(problem.map, static_cast<int>(row), column) : Sample{};
    const T* corner = sample.is_empty()
                          ? nullptr
                          : problem.map.address<T>(box.image, first_channel, sample.rows.first, sample.columns.first);
    T* result = settled(output.address<T>(roi, first_channel, row, column));
    const auto result_stride = static_cast<int>(output.stride[1]);
    for (int first = 0; first < channels; first += kBatch) {
      Vector<Sum, kBatch> sums{};
      if (corner != nullptr)
        sums = take(problem.map, sample, corner + (first * problem.map.stride[1]), channels - first);
#pragma unroll
      for (int member = 0; member < kBatch; ++member) {
        if (first + member >= channels) continue;
        store_streaming(result + ((first + member) * result_stride), box.image < 0 ? quiet_nan<Sum>() : sums[member]);
      }
    }
  }
};

#endif

}  // namespace jitops::kernels::rroi_align
