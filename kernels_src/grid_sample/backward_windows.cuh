// The input's gradient, where there are many planes and each has few points, as in RAFT's lookup of correlations.
// Clearing the gradient and then adding to it would fetch its lines again. So a block owns a window, a stretch of the
// contiguous gradient, adds up in shared memory what the points of its planes owe to it, and writes it once.
#pragma once

#include "grid_sample/tile.cuh"

namespace jitops::kernels::grid_sample {

template <class T, class G, int kTaps, bool kReflects, int kWindow>
struct WindowBackward {
  using Params = WindowParams;
  using Quad = Vector<float, kQuad>;
  static constexpr int kThreads = kTileThreads;

  // `origin` is where in the window the plane starts.
  static void add_point(const Params& params, uint32 plane, uint32 place, int origin, Quad* window) {
    const int channel = params.channels.peel(plane);
    const int column = params.columns.peel(place);
    const G* pair = image_of<G>(params.grid, plane) + params.grid.offset_as<int>(0, place, column, 0);
    const float grad =
        widen(image_of<T>(params.grad_output, plane)[params.grad_output.offset_as<int>(0, channel, place, column)]);
    const Pair<RealFor<T, G>> point{widen(pair[0]), widen(pair[stride_of(params.grid, 3)])};
    const auto taps = Stencil<float, kTaps>::of(point, params.gradient, params.rules.narrowed<kReflects>());
#pragma unroll
    for (int tap = 0; tap < kTaps * kTaps; ++tap) {
      const uint32 at = origin + (taps.y(tap) * static_cast<int>(params.gradient.size[3])) + taps.x(tap);
      if (taps.has(tap) && at < kWindow) atomic_add(&window[0][0] + at, taps.weight(tap) * grad);
    }
  }

  static void run(const Params& params) {
    __shared__ Quad window[kWindow / kQuad];
#pragma unroll
    for (int quad = 0; quad < kWindow / kQuad; quad += kThreads) window[quad + thread_index()] = {};
    const int64 start = int64{blockIdx.x} * kWindow;
    const auto length = static_cast<int>(smaller<int64>(kWindow, params.elements - start));
    const auto area = static_cast<int>(params.gradient.size[2] * params.gradient.size[3]);
    int64 first_plane = start;
    const int skipped = peel(first_plane, area);
    const uint32 items = ceil_div(skipped + length, area) * params.points_per_image.value;
    __syncthreads();

#pragma unroll 1
    for (uint32 item = threadIdx.x; item < items; item += kThreads) {
      uint32 plane = item;
      const int place = params.points_per_image.peel(plane);
      add_point(params, first_plane + plane, place, (static_cast<int>(plane) * area) - skipped, window);
    }
    __syncthreads();

    T* gradient = static_cast<T*>(params.gradient.data) + start;
#pragma unroll
    for (int quad = 0; quad < kWindow / kQuad; quad += kThreads) {
      const int own = quad + thread_index();
      if (own < length / kQuad) store_streaming(gradient + (own * kQuad), window[own]);
    }
    const int last = (length / kQuad * kQuad) + thread_index();
    if (last < length) gradient[last] = narrow<T>(window[last / kQuad][last % kQuad]);
  }
};

}  // namespace jitops::kernels::grid_sample
