// What an operator may ask of the place where it runs.
#pragma once

#include <cstddef>
#include <cstdint>

#include "jit/kernel.hpp"

namespace jitops {

struct Grid {
  int64_t blocks;
  int threads;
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

  // How many blocks, or on the CPU threads, it takes to occupy every processor once.
  [[nodiscard]] virtual int processors() const = 0;

  // Loads a tuned variant. If this returns false, the operator must use its generic kernel.
  virtual bool offers(const Variant& variant) = 0;

  virtual void launch(const Variant& variant, Grid grid, const void* params) = 0;
  virtual void run(const Loop& loop, const void* params);
  virtual void zero(void* memory, size_t bytes) = 0;

  // Call before queueing work whose result will be read: it throws if waiting is impossible.
  virtual void expect_read() {}
  virtual int64_t read(const void* number) = 0;
};

}  // namespace jitops
