// Deformable sampling for any sizes and strides, on a GPU or the CPU. sample.cuh has the formula.
#pragma once

#include "shared/deformable/attention.cuh"
#include "shared/deformable/convolution.cuh"

namespace jitops::kernels::deformable {

inline constexpr int kLongestRun = 32;

template <class Sum, int kKind>
Sample<Sum, int64> locate_sample(const Points<kKind>& points, const Site<int64>& site, int64 sample) {
  if (points.positions.type == FloatType::float64) {
    return points.locate(site, sample, points.template read<Sum, double>(site, sample));
  }
  return points.locate(site, sample, points.template read<Sum, Sum>(site, sample));
}

template <class Sum, int kKind>
DirectedSample<Sum> read_sample(const Sampling<kKind>& params, const Site<int64>& site, int64 sample) {
  const Sample<Sum, int64> plain = locate_sample<Sum>(params.points, site, sample);
  if constexpr (kKind == convolution) {
    const auto along = [&](int axis) {
      return params.direction.template read_at<Sum>(params.points.offset_in(params.direction, site, sample, 2, axis));
    };
    if (params.direction.data != nullptr) return {plain, true, along(0), along(1)};
  }
  return {plain, false, 0, 0};
}

// Neighbouring channels of one site.
template <int kKind>
struct Run {
  const Sampling<kKind>& params;
  Site<int64> site;
  int64 first;

  static Run at(const Sampling<kKind>& params, int64 index, int64 places) {
    const int64 first = peel(index, ceil_div(params.channels(), params.run)) * params.run;
    const int64 head = params.heads.peel(index);
    const int64 place = peel(index, places);
    return {params, {index, place, head}, first};
  }

  template <class T>
  [[nodiscard]] T* vector(int64 sample) const {
    return static_cast<T*>(params.vectors.data) + params.vector_offset(site, sample) +
           params.channel_offset(site.head, first);
  }

  template <class T>
  [[nodiscard]] T* pixel(int64 index) const {
    return params.map.template address<T>(site.image, index, site.head, first);
  }

  // Calls visit(member, its offset from vector(), its offset from pixel()).
  template <class Visit>
  void for_each(const Visit& visit) const {
    const auto count = static_cast<int>(smaller<int64>(params.run, params.channels() - first));
    const int64 vector_stride = params.vectors.stride[4];
    const int64 pixel_stride = params.map.stride[3];
#pragma unroll 1
    for (int member = 0; member < count; ++member) visit(member, member * vector_stride, member * pixel_stride);
  }
};

// An item is a Run.
template <int kKind, class T>
struct Gather {
  using Params = Sampling<kKind>;
  using Sum = Wide<T>;

  static void add(const Run<kKind>& run, const DirectedSample<Sum>& sample, Sum (&sums)[kLongestRun]) {
    if (!sample.plane.is_valid()) run.for_each([&](int member, int64, int64) { sums[member] = quiet_nan<Sum>(); });
#pragma unroll 1
    for (int corner = 0; corner < kCorners; ++corner) {
      if (!sample.has(corner)) continue;
      const Sum weight = sample.weight(corner);
      const T* pixel = run.template pixel<T>(sample.pixel(corner));
      run.for_each([&](int member, int64, int64 offset) {
        sums[member] = multiply_add(weight, widen(pixel[offset]), sums[member]);
      });
    }
  }

  static void item(const Params& params, int64 index) {
    const auto run = Run<kKind>::at(params, index, params.places.size);
    Sum sums[kLongestRun]{};
    const auto flush = [&](int64 sample) {
      T* vector = run.template vector<T>(sample);
      run.for_each([&](int member, int64 offset, int64) {
        vector[offset] = narrow<T>(sums[member]);
        sums[member] = 0;
      });
    };
#pragma unroll 1
    for (int64 sample = 0; sample < params.samples; ++sample) {
      add(run, read_sample<Sum>(params, run.site, sample), sums);
      if constexpr (!Points<kKind>::kSummed) flush(sample);
    }
    if constexpr (Points<kKind>::kSummed) flush(0);
  }
};

// The map's gradient. An item is a Run, and adds atomically. When ordered, an item takes its channels at
// every place of an image in turn, so the result does not depend on how the work was divided.
template <int kKind, class T>
struct Scatter {
  using Params = Sampling<kKind>;
  using Sum = Wide<T>;

  static void add(const Run<kKind>& run, const DirectedSample<Sum>& sample, const T* grad) {
#pragma unroll 1
    for (int corner = 0; corner < kCorners; ++corner) {
      if (!sample.has(corner)) continue;
      const Sum weight = sample.weight(corner);
      Sum* sums = run.template pixel<Sum>(sample.pixel(corner));
      if (run.params.ordered) {
        run.for_each([&](int, int64 from, int64 to) { sums[to] += weight * widen(grad[from]); });
      } else {
        run.for_each([&](int, int64 from, int64 to) { atomic_add(sums + to, weight * widen(grad[from])); });
      }
    }
  }

  static void item(const Params& params, int64 index) {
    auto run = Run<kKind>::at(params, index, params.ordered ? 1 : params.places.size);
    const int64 end = params.ordered ? params.places.size : run.site.place + 1;
#pragma unroll 1
    for (; run.site.place < end; ++run.site.place) {
#pragma unroll 1
      for (int64 sample = 0; sample < params.samples; ++sample) {
        add(run, read_sample<Sum>(params, run.site, sample), run.template vector<T>(sample));
      }
    }
  }
};

// The gradients of positions and scales. An item is one sample, with all its channels.
template <int kKind, class T>
struct PointGradient {
  using Params = Sampling<kKind>;
  using Sum = Wide<T>;

  static void item(const Params& params, int64 index) {
    const int64 number = peel(index, params.samples);
    const int64 head = params.heads.peel(index);
    const int64 place = params.places.peel(index);
    const Site<int64> site{index, place, head};
    const auto sample = read_sample<Sum>(params, site, number);
    Vector<Sum, kCorners> dots{};
#pragma unroll 1
    for (Run<kKind> run{params, site, 0}; run.first < params.channels(); run.first += params.run) {
      const T* grad = run.template vector<T>(number);
#pragma unroll
      for (int corner = 0; corner < kCorners; ++corner) {
        if (!sample.has(corner)) continue;
        const T* pixel = run.template pixel<T>(sample.pixel(corner));
        run.for_each([&](int, int64 in_vector, int64 in_pixel) {
          dots[corner] = multiply_add(widen(grad[in_vector]), widen(pixel[in_pixel]), dots[corner]);
        });
      }
    }
    params.points.store(site, number, sample.gradient(dots));
  }
};

}  // namespace jitops::kernels::deformable
