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

using kernels::emulator::Machine;
using kernels::emulator::ThreadEntry;
using kernels::emulator::Word;

constexpr unsigned kWarpSize = 32;

enum class State : uint8_t { ready, at_barrier, at_exchange, finished };

struct Thread {
  State state = State::ready;
  unsigned partners = 0;  // the lanes that an exchange waits for
  Word offered = 0;
  std::array<Word, kWarpSize> received{};
};

class Scheduler {
 public:
  void run(ThreadEntry entry, Grid grid, const void* params);

  // Parks the running thread until its partners arrive.
  Thread& wait(State state, unsigned partners, Word offered) {
    Thread& thread = threads_[running_];
    thread.state = state;
    thread.partners = partners;
    thread.offered = offered;
    fibers_[running_].yield();
    return thread;
  }

  void run_thread() {
    entry_(&machine_, params_);
    threads_[running_].state = State::finished;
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
  const void* params_ = nullptr;
  Machine machine_{};
  std::deque<os::Fiber> fibers_;
  std::vector<Thread> threads_;
  size_t running_ = 0;
  const char* trap_reason_ = nullptr;
};

Scheduler& scheduler() {
  static Scheduler& only = *new Scheduler;
  return only;
}

void Scheduler::run(ThreadEntry entry, Grid grid, const void* params) {
  entry_ = entry;
  params_ = params;
  trap_reason_ = nullptr;
  machine_ = {
      .block_size = {static_cast<unsigned>(grid.threads), 1, 1},
      .grid_size = {static_cast<unsigned>(grid.blocks), 1, 1},
      .barrier = [] { scheduler().wait(State::at_barrier, 0, 0); },
      .exchange = [](unsigned lanes, Word value) -> const Word* {
        return scheduler().wait(State::at_exchange, lanes, value).received.data();
      },
      .trap = [](const char* reason) { scheduler().trap(reason); },
  };
  threads_.resize(grid.threads);
  while (fibers_.size() < threads_.size()) fibers_.emplace_back();
  for (; machine_.block.x < grid.blocks; ++machine_.block.x) run_block();
}

void Scheduler::run_block() {
  for (size_t index = 0; index < threads_.size(); ++index) {
    threads_[index].state = State::ready;
    fibers_[index].restart([] { scheduler().run_thread(); });
  }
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
      if (threads_[running_].state != State::ready) continue;
      machine_.thread.x = running_;
      fibers_[running_].resume();
      if (trap_reason_ != nullptr) {
        fail(ErrorKind::device, "thread ", running_, " of block ", machine_.block.x, " stopped: ", trap_reason_);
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
      fail(ErrorKind::device, "thread ", index, " of block ", machine_.block.x,
           " waits in a shuffle or ballot that other lanes of its mask never reach");
    }
    if (threads_[index].state != State::at_barrier) continue;
    threads_[index].state = State::ready;
    released = true;
  }
  return released;
}

}  // namespace

void run_grid(ThreadEntry entry, Grid grid, const void* params) {
  // One grid at a time, because emulated shared memory is static.
  static std::mutex running;
  const os::Uninterrupted uninterrupted;
  const std::scoped_lock lock(running);
  scheduler().run(entry, grid, params);
}

}  // namespace jitops::cpu
