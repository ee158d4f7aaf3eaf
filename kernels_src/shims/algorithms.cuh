// The kernel that host code's calls to CUB and Thrust launch. Its blocks have kThreads threads.
#pragma once

#include "shims/algorithm_steps.h"
#include "shims/cuda.cuh"

namespace jitops::algorithms {

// The whole block scans a range, tile by tile, and returns the total. Operands keep their order, and a thread reads its
// items before it emits them, so the output may be the input.
template <class T, class In, class Operator, class Emit>
Total<T> sweep(T* totals, Total<T> carried, int64_t begin, int64_t end, In& in, Operator& combine, Emit& emit) {
  constexpr int kTile = kThreads * kItemsPerThread;
  const int thread = static_cast<int>(threadIdx.x);
  for (; begin < end; begin += kTile) {
    const int count = end - begin < kTile ? static_cast<int>(end - begin) : kTile;
    const int busy = (count + kItemsPerThread - 1) / kItemsPerThread;
    const int first = thread * kItemsPerThread;
    T items[kItemsPerThread]{};
    Total<T> own{};
#pragma unroll
    for (int item = 0; item < kItemsPerThread; ++item) {
      if (first + item >= count) continue;
      items[item] = static_cast<T>(in[begin + first + item]);
      own = algorithms::followed_by(own, items[item], combine);
    }
    totals[thread] = own.value;
    __syncthreads();
    for (int distance = 1; distance < busy; distance *= 2) {
      if (thread >= distance && thread < busy) own.value = combine(totals[thread - distance], own.value);
      __syncthreads();
      totals[thread] = own.value;
      __syncthreads();
    }
    Total<T> before = carried;
    if (thread > 0 && thread < busy) before = algorithms::followed_by(carried, totals[thread - 1], combine);
    carried = algorithms::followed_by(carried, totals[busy - 1], combine);
#pragma unroll
    for (int item = 0; item < kItemsPerThread; ++item) {
      if (first + item >= count) continue;
      const Total<T> through = algorithms::followed_by(before, items[item], combine);
      emit(begin + first + item, before, through.value);
      before = through;
    }
    __syncthreads();
  }
  return carried;
}

template <class T, class In, class Operator>
Total<T> total_of(T* totals, int64_t begin, int64_t end, In& in, Operator& combine) {
  auto ignore = [](int64_t /*index*/, const Total<T>& /*before*/, const T& /*through*/) {};
  return algorithms::sweep(totals, Total<T>{}, begin, end, in, combine, ignore);
}

// As bytes, since shared memory runs no constructor.
template <class T>
T* shared_totals() {
  struct alignas(T) Bytes {
    unsigned char bytes[sizeof(T)];
  };
  __shared__ Bytes totals[kThreads];
  return reinterpret_cast<T*>(totals);
}

template <class Action>
void take_step(Each<Action>& step) {
  const int64_t stride = int64_t{gridDim.x} * kThreads;
  for (int64_t index = int64_t{blockIdx.x} * kThreads + threadIdx.x; index < step.count; index += stride) {
    step.action(index);
  }
}

template <class Ranges, class Action>
void take_step(EachInRanges<Ranges, Action>& step) {
  for (int64_t range = blockIdx.x; range < step.count; range += gridDim.x) {
    const int64_t begin = step.ranges.begin(range);
    const int64_t end = step.ranges.end(range);
    for (int64_t index = begin + threadIdx.x; index < end; index += kThreads) step.action(index, begin);
  }
}

template <class T, class Ranges, class In, class Operator, class Finish>
void take_step(Fold<T, Ranges, In, Operator, Finish>& step) {
  for (int64_t range = blockIdx.x; range < step.count; range += gridDim.x) {
    const int64_t begin = step.ranges.begin(range);
    const Total<T> total =
        algorithms::total_of(shared_totals<T>(), begin, step.ranges.end(range), step.in, step.combine);
    if (threadIdx.x == 0) step.finish(range, begin, total);
  }
}

template <class T, class In, class Operator, class Emit>
void take_step(Scan<T, In, Operator, Emit>& step) {
  T* const totals = shared_totals<T>();
  const Total<T> before = algorithms::total_of(totals, 0, blockIdx.x, step.chunk_totals, step.combine);
  algorithms::sweep(totals, before, step.chunks.begin(blockIdx.x), step.chunks.end(blockIdx.x), step.in, step.combine,
                    step.emit);
}

template <class Step>
__global__ void run_step(Step step) {
  algorithms::take_step(step);
}

}  // namespace jitops::algorithms
