#include "cpu/block_scheduler.hpp"

#include <array>
#include <bit>
#include <deque>
#include <mutex>
#include <vector>

#include "core/error.hpp"
#include "core/os/fiber.hpp"

namespace jitops::cpu {
namespace {

using kernels::emulator::Extent;
using kernels::emulator::ThreadEntry;
using kernels::emulator::Word;

constexpr unsigned kWarpSize = 32;

enum class State : uint8_t { unstarted, ready, at_barrier, at_exchange, finished };

struct Thread {
  State state = State::unstarted;
  os::Fiber* fiber = nullptr;
  unsigned partners = 0;  // the lanes that an exchange waits for
  Word offered = 0;
  std::array<Word, kWarpSize> received{};
};

Extent place_in(Extent extent, uint64_t index) {
  return {static_cast<unsigned>(index % extent.x), static_cast<unsigned>(index / extent.x % extent.y),
          static_cast<unsigned>(index / extent.x / extent.y)};
}

Extent extent_of(int64_t x, int64_t y, int64_t z) {
  return {static_cast<unsigned>(x), static_cast<unsigned>(y), static_cast<unsigned>(z)};
}

class Scheduler {
 public:
  void run(ThreadEntry entry, const Grid& grid, const void* const* arguments);

  // Parks the running thread until its partners arrive.
  Thread& wait(State state, unsigned partners, Word offered) {
    Thread& thread = threads_[running_];
    thread.state = state;
    thread.partners = partners;
    thread.offered = offered;
    thread.fiber->yield();
    return thread;
  }

  // Switching fibers costs system calls, so a thread that finishes hands its own to the next in its warp.
  void run_threads() {
    while (true) {
      entry_(&machine_, arguments_);
      threads_[running_].state = State::finished;
      const size_t next = running_ + 1;
      if (next % kWarpSize == 0 || next == threads_.size() || threads_[next].state != State::unstarted) return;
      threads_[next].state = State::ready;
      threads_[next].fiber = threads_[running_].fiber;
      running_ = next;
      machine_.thread = place_in(machine_.block_size, running_);
    }
  }

  void trap(const char* reason) {
    trap_reason_ = reason;
    wait(State::finished, 0, 0);
  }

 private:
  void run_block();
  void run_warp(size_t first, size_t last);
  bool complete_exchange(size_t first, size_t last, unsigned partners);
  bool complete_barrier();

  ThreadEntry entry_ = nullptr;
  const void* const* arguments_ = nullptr;
  kernels::emulator::Machine machine_{};
  std::deque<os::Fiber> fibers_;
  std::vector<Thread> threads_;
  int64_t block_ = 0;
  size_t running_ = 0;
  const char* trap_reason_ = nullptr;
};

Scheduler& scheduler() {
  static Scheduler& only = *new Scheduler;
  return only;
}

void Scheduler::run(ThreadEntry entry, const Grid& grid, const void* const* arguments) {
  entry_ = entry;
  arguments_ = arguments;
  trap_reason_ = nullptr;
  machine_ = {
      .block_size = extent_of(grid.threads, grid.threads_y, grid.threads_z),
      .grid_size = extent_of(grid.blocks, grid.blocks_y, grid.blocks_z),
      .barrier = [] { scheduler().wait(State::at_barrier, 0, 0); },
      .exchange = [](unsigned lanes, Word value) -> const Word* {
        return scheduler().wait(State::at_exchange, lanes, value).received.data();
      },
      .trap = [](const char* reason) { scheduler().trap(reason); },
  };
  threads_.resize(grid.threads * grid.threads_y * grid.threads_z);
  while (fibers_.size() < threads_.size()) fibers_.emplace_back();
  for (block_ = 0; block_ < grid.blocks * grid.blocks_y * grid.blocks_z; ++block_) {
    machine_.block = place_in(machine_.grid_size, block_);
    run_block();
  }
}

void Scheduler::run_block() {
  for (Thread& thread : threads_) thread.state = State::unstarted;
  // A warp runs as far ahead of the next as barriers allow, which exposes those that are missing.
  do {
    for (size_t first = 0; first < threads_.size(); first += kWarpSize) {
      run_warp(first, std::min(first + kWarpSize, threads_.size()));
    }
  } while (complete_barrier());
}

void Scheduler::run_warp(size_t first, size_t last) {
  for (bool released = true; released;) {
    for (running_ = first; running_ < last; ++running_) {
      Thread& thread = threads_[running_];
      if (thread.state == State::unstarted) {
        thread.state = State::ready;
        thread.fiber = &fibers_[running_];
        thread.fiber->restart([] { scheduler().run_threads(); });
      }
      if (thread.state != State::ready) continue;
      machine_.thread = place_in(machine_.block_size, running_);
      thread.fiber->resume();
      if (trap_reason_ != nullptr) {
        fail(ErrorKind::device, "thread ", running_, " of block ", block_, " stopped: ", trap_reason_);
      }
    }
    released = false;
    for (size_t index = first; index < last; ++index) {
      const Thread& thread = threads_[index];
      if (thread.state == State::at_exchange) released |= complete_exchange(first, last, thread.partners);
    }
  }
}

bool Scheduler::complete_exchange(size_t first, size_t last, unsigned partners) {
  std::array<Word, kWarpSize> values{};
  unsigned present = 0;
  for (unsigned lane = 0; lane < last - first; ++lane) {
    const Thread& thread = threads_[first + lane];
    if (((partners >> lane) & 1U) == 0 || thread.state == State::finished) continue;
    if (thread.state != State::at_exchange || thread.partners != partners) return false;
    values[lane] = thread.offered;
    present |= 1U << lane;
  }
  for (unsigned lanes = present; lanes != 0; lanes &= lanes - 1) {
    Thread& thread = threads_[first + std::countr_zero(lanes)];
    thread.received = values;
    thread.state = State::ready;
  }
  return present != 0;
}

// Returns false once the block has finished.
bool Scheduler::complete_barrier() {
  bool released = false;
  for (size_t index = 0; index < threads_.size(); ++index) {
    if (threads_[index].state == State::at_exchange) {
      fail(ErrorKind::device, "thread ", index, " of block ", block_,
           " waits in a shuffle or ballot that other lanes of its mask never reach");
    }
    if (threads_[index].state != State::at_barrier) continue;
    threads_[index].state = State::ready;
    released = true;
  }
  return released;
}

}  // namespace

void run_grid(ThreadEntry entry, const Grid& grid, const void* const* arguments) {
  // One grid at a time, because emulated shared memory is static.
  static std::mutex running;
  const os::Uninterrupted uninterrupted;
  const std::scoped_lock lock(running);
  scheduler().run(entry, grid, arguments);
}

}  // namespace jitops::cpu
