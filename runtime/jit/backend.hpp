// What an operator may ask of the place where it runs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "jit/kernel.hpp"

namespace jitops {

// Along the first dimension of a grid, on any GPU.
inline constexpr int64_t kMaxBlocks = (int64_t{1} << 31) - 1;

struct Grid {
  int64_t blocks;
  int threads;
  int64_t blocks_y = 1;
  int64_t blocks_z = 1;
  int threads_y = 1;
  int threads_z = 1;
  int64_t shared_bytes = 0;  // for `extern __shared__`

  [[nodiscard]] int threads_in_block() const { return threads * threads_y * threads_z; }
  [[nodiscard]] bool is_empty() const { return blocks == 0 || blocks_y == 0 || blocks_z == 0; }
};

// What a choice of kernels may know about the GPU.
struct GpuSize {
  int sms;
  int64_t cache_bytes;   // of L2
  int64_t shared_bytes;  // the most that a block may ask for
};

// Runs items [first, last) of a generic kernel that was compiled into the library.
using HostLoop = void (*)(const void* params, int64_t first, int64_t last);

// A generic kernel's work: independent items, in any order.
struct Loop {
  Variant variant;
  HostLoop on_host;
  int64_t items;
  int64_t item_cost;  // roughly the memory accesses per item, which tells whether threads would pay
};

// A backend lives for one call. Work is queued in order; only read() waits for it.
class Backend {
 public:
  Backend() = default;
  virtual ~Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;

  // The CPU runs loops alone: it has no blocks, and tensors can be read directly.
  [[nodiscard]] virtual bool is_cpu() const { return false; }

  // A GPU's SMs, or the CPU's threads.
  [[nodiscard]] virtual int processors() const = 0;

  [[nodiscard]] virtual GpuSize gpu_size() const { return {}; }

  // Loads a tuned variant. If this returns false, the operator must use its generic kernel.
  virtual bool offers(const Variant& variant) = 0;

  // A hint that these will be needed, so that they may be compiled side by side. Null ones are skipped.
  virtual void load_together(std::span<const Variant* const> /*variants*/) {}

  void launch(const Variant& variant, const Grid& grid, const void* params) { launch_with(variant, grid, &params); }

  // `arguments` points at each of the entry point's.
  virtual void launch_with(const Variant& variant, const Grid& grid, const void* const* arguments) = 0;

  // Loads a foreign entry point, and returns the codes of its parameters.
  virtual std::span<const uint32_t> parameters_of(const Variant& /*variant*/) { return {}; }

  virtual void run(const Loop& loop, const void* params);

  // For a kernel whose threads stride over the items, so that any number of them fits.
  [[nodiscard]] Grid grid_for(int64_t items) const;

  virtual void zero(void* memory, size_t bytes) = 0;

  // For callers that lend no memory. It is aligned for any vector, and lasts for the work that this backend queues.
  virtual void* temporary(size_t bytes) = 0;

  // Call before queueing work whose result will be read: it throws if waiting is impossible.
  void expect_read() const;
  [[nodiscard]] virtual bool can_read() const { return true; }
  virtual int64_t read(const void* number) = 0;
};

}  // namespace jitops
