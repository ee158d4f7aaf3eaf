// The two places where an algorithm's steps can run. Both have the same methods.
#pragma once

#include "shims/cuda.h"
// It needs the standard headers.
#include "shims/algorithm_steps.h"

// The host's half of a .cu file has defined it by now. No other file has kernels.
extern const jitops_ext_unit jitops_unit;  // NOLINT(readability-redundant-declaration)

namespace jitops::algorithms {

template <class Iterator>
using ValueOf = std::remove_cv_t<typename std::iterator_traits<Iterator>::value_type>;

template <class Function, class... Arguments>
using ResultOf = std::decay_t<std::invoke_result_t<Function&, Arguments&...>>;

// The stub of the kernel in algorithms.cuh. It is compiled with the user's file, which declares the user's types.
template <class Step>
void run_step(Step step) {
  struct Tag;
  static ext::Stub<void (*)(Step)> stub(&run_step<Step>, typeid(Tag*), jitops_unit);
  stub.kernel.launch({&step});
}

// While it lives, its stream is torch's current one. Its memory comes from torch's allocator, and goes back with it.
class Gpu {
 public:
  explicit Gpu(cudaStream_t stream = nullptr) {
    if (ext::table_stream(stream) != nullptr && stream != c10::cuda::getCurrentCUDAStream()) {
      guard_.emplace(c10::cuda::getStreamFromExternal(stream, -1));
    }
  }

  template <class T>
  T* allocate(int64_t count) {
    return keep<T>(ext::allocate_block(count * sizeof(T)));
  }

  template <class T>
  T* keep(at::Tensor tensor) {
    return static_cast<T*>(blocks_.emplace_back(std::move(tensor)).data_ptr());
  }

  // It waits for the stream.
  template <class T>
  T read(const T* item) {
    T value{};
    cudaMemcpy(static_cast<void*>(&value), item, sizeof(T), cudaMemcpyDeviceToHost);
    return value;
  }

  template <class Action>
  void each(int64_t count, Action action) {
    launch((count + kThreads - 1) / kThreads, Each<Action>{count, action});
  }

  template <class Ranges, class Action>
  void each_in_ranges(int64_t count, Ranges ranges, Action action) {
    launch(count, EachInRanges<Ranges, Action>{count, ranges, action});
  }

  template <class T, class Ranges, class In, class Operator, class Finish>
  void fold_ranges(int64_t count, Ranges ranges, In in, Operator combine, Finish finish) {
    launch(count, Fold<T, Ranges, In, Operator, Finish>{count, ranges, in, combine, finish});
  }

  template <class T, class In, class Operator, class Finish>
  void fold(int64_t count, In in, Operator combine, Finish finish) {
    const Chunks chunks = chunks_of(count);
    const int64_t blocks = (count + chunks.size - 1) / chunks.size;
    fold_ranges<T>(1, Chunks{blocks, blocks}, totals_of<T>(blocks, chunks, in, combine), combine, finish);
  }

  template <class T, class In, class Operator, class Emit>
  void scan(int64_t count, In in, Operator combine, Emit emit) {
    const Chunks chunks = chunks_of(count);
    const int64_t blocks = (count + chunks.size - 1) / chunks.size;
    launch(blocks,
           Scan<T, In, Operator, Emit>{chunks, totals_of<T>(blocks - 1, chunks, in, combine), in, combine, emit});
  }

 private:
  // Few enough that their totals make one tile.
  static Chunks chunks_of(int64_t count) {
    constexpr int64_t kTile = kThreads * kItemsPerThread;
    return {count, (count / (kTile * kTile) + 1) * kTile};
  }

  template <class T, class In, class Operator>
  T* totals_of(int64_t count, Chunks chunks, In in, Operator combine) {
    T* const totals = count > 0 ? allocate<T>(count) : nullptr;
    fold_ranges<T>(count, chunks, in, combine, StoreTotal<T*>{totals});
    return totals;
  }

  // The runtime hears even of an empty launch, so that the record of a small input has the kernels of a large one.
  template <class Step>
  static void launch(int64_t blocks, const Step& step) {
    constexpr int64_t kMostBlocks = 1 << 20;
    const ext::LaunchSettings settings(static_cast<unsigned>(std::clamp<int64_t>(blocks, 0, kMostBlocks)), kThreads);
    algorithms::run_step(step);
  }

  std::optional<c10::cuda::CUDAStreamGuard> guard_;
  std::vector<at::Tensor> blocks_;
};

class Cpu {
 public:
  template <class T>
  T* allocate(int64_t count) {
    const std::shared_ptr<T[]> block(new T[count]);
    blocks_.emplace_back(block);
    return block.get();
  }

  template <class T>
  T read(const T* item) {
    return *item;
  }

  template <class Action>
  void each(int64_t count, Action action) {
    for (int64_t index = 0; index < count; ++index) action(index);
  }

  template <class T, class In, class Operator, class Finish>
  void fold(int64_t count, In in, Operator combine, Finish finish) {
    finish(0, 0, scan<T>(count, in, combine, [](auto&&... /*ignored*/) {}));
  }

  template <class T, class In, class Operator, class Emit>
  Total<T> scan(int64_t count, In in, Operator combine, Emit emit) {
    Total<T> total{};
    for (int64_t index = 0; index < count; ++index) {
      const Total<T> before = std::exchange(total, algorithms::followed_by(total, static_cast<T>(in[index]), combine));
      emit(index, before, total.value);
    }
    return total;
  }

 private:
  std::vector<std::shared_ptr<void>> blocks_;
};

}  // namespace jitops::algorithms
