// Position-sensitive pooling for maps whose planes fit in shared memory. A plane serves one bin of every roi of its
// image, so neighbouring outputs share no pixels, and reading them from the map would take a cache line for each.
// Here a block copies one plane, and a thread pools a roi from the copy. The backward pass adds up there too.
#pragma once

#include "common/dynamic_shared.cuh"
#include "common/warp.cuh"
#include "position_sensitive/align.cuh"
#include "position_sensitive/params.cuh"
#include "position_sensitive/pool.cuh"

namespace jitops::kernels::pooling {

// The plane is copied kWidth pixels at a time. For more than one, it must be contiguous and aligned.
template <template <class, class> class Method, class T, bool kBackward, int kWidth>
struct OwnPlane {
  using Roi = Method<T, float>;
  using Params = WithWidth<typename Roi::Params>;
  static constexpr int kThreads = kOwnPlaneThreads;
  static constexpr int kBlocksPerSm = 6;

  // Calls visit(its place in the copy, its address in the map) for the thread's share of the plane.
  template <class Visit>
  static void for_each_piece(const Params& params, const Bin& bin, const Visit& visit) {
    T* plane = params.map.template address<T>(bin.image, bin.own_plane(params, bin.first_channel), 0, 0);
    const auto area = static_cast<int>(params.map.size[2] * params.map.size[3]);
#pragma unroll 4
    for (int piece = thread_index(); piece < area / kWidth; piece += kThreads) {
      uint32 y = piece;
      const int x = params.width.peel(y);
      visit(piece, plane + (kWidth > 1 ? piece * kWidth : params.map.template offset_as<int>(0, 0, y, x)));
    }
  }

  static void take_roi(const Params& in_copy, const Bin& bin) {
    const Box<float, Roi::kBoxColumns> box(in_copy, bin.roi);
    if constexpr (kBackward) {
      if (box.is_usable)
        Roi(in_copy, box.row).spread(in_copy, bin, [](float* sum, float share) { atomic_add(sum, share); });
    } else if (box.is_usable) {
      Roi(in_copy, box.row).pool(in_copy, bin);
    } else {
      bin.fill<T>(in_copy, box.image < 0 ? quiet_nan<float>() : 0);
    }
  }

  // The image's rois are listed first, so that every lane has one. The first image also answers those that name none.
  static void take_rois(const Params& in_copy, Bin bin) {
    __shared__ int listed[kListedRois];
    __shared__ int count;
    const auto rois = static_cast<int>(in_copy.pooled.size[0]);
#pragma unroll 1
    for (int first = 0; first < rois; first += kListedRois) {
      if (thread_index() == 0) count = 0;
      __syncthreads();
#pragma unroll
      for (int turn = 0; turn < kListedRois / kThreads; ++turn) {
        const int roi = first + (turn * kThreads) + thread_index();
        const auto index = in_copy.boxes.template read<float>(smaller(roi, rois - 1), 0);
        const int image = is_image_index(index, in_copy.map.size[0]) ? static_cast<int>(index) : 0;
        if (roi < rois && image == bin.image) listed[atomicAdd(&count, 1)] = roi;
      }
      __syncthreads();
#pragma unroll 1
      for (int place = thread_index(); place < count; place += kThreads) {
        bin.roi = listed[place];
        take_roi(in_copy, bin);
      }
      __syncthreads();
    }
  }

  static void run(const Params& params) {
    Bin bin = Bin::at(params, blockIdx.x);
    bin.image = bin.roi;  // the index counts images where it would count rois
    bin.end_channel = bin.first_channel + 1;
    // With these strides, the generic code finds every plane in the copy.
    Params in_copy = params;
    in_copy.map.data = dynamic_shared<T>();
    in_copy.map.stride[0] = in_copy.map.stride[1] = 0;
    in_copy.map.stride[2] = static_cast<int>(params.width.value);
    in_copy.map.stride[3] = 1;
    if constexpr (kBackward) {
      auto* sums = dynamic_shared<Vector<float, kWidth>>();
      for_each_piece(params, bin, [&](int piece, T* /*gradient*/) { sums[piece] = {}; });
      take_rois(in_copy, bin);
      for_each_piece(params, bin, [&](int piece, T* gradient) { store_vector(gradient, sums[piece]); });
    } else {
      auto* copy = dynamic_shared<Packed<T, kWidth>>();
      for_each_piece(params, bin,
                     [&](int piece, const T* features) { copy[piece] = load_streaming<kWidth>(features); });
      take_rois(in_copy, bin);
    }
  }
};

template <class T, bool kBackward, int kWidth>
using PsRoiAlignPlanes = OwnPlane<PsRoiAlign, T, kBackward, kWidth>;
template <class T, bool kBackward, int kWidth>
using PsRoiPoolPlanes = OwnPlane<PsRoiPool, T, kBackward, kWidth>;

}  // namespace jitops::kernels::pooling
