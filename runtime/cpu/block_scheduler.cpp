#include "cpu/block_scheduler.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <deque>
#include <thread>
#include <vector>

#include "core/error.hpp"
#include "core/os/crash_guard.hpp"
#include "core/os/fiber.hpp"
#include "core/os/interrupt.hpp"
#include "core/os/process.hpp"
#include "cpu/access_watch.hpp"
#include "cpu/shared_margin.hpp"

namespace jitops::cpu {
namespace {

using kernels::emulator::Extent;
using kernels::emulator::Site;
using kernels::emulator::Word;

constexpr unsigned kWarpSize = 32;

enum class State : uint8_t { unstarted, ready, at_barrier, at_exchange, finished };

struct Thread {
  State state = State::unstarted;
  os::Fiber* fiber = nullptr;
  Site barrier{};             // the one that it waits at
  bool has_returned = false;  // by a statement, since the last barrier
  unsigned partners = 0;      // the lanes that an exchange waits for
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
  void run(EmulatedKernel& kernel, const Grid& grid, const void* const* arguments);

  Thread& running() { return threads_[running_]; }

  // Parks the running thread until the scheduler resumes it.
  void wait(State state) {
    running().state = state;
    running().fiber->yield();
  }

  // Switching fibers costs system calls, so a thread that finishes hands its own to the next in its warp.
  void run_threads() {
    while (true) {
      kernel_->entry(&machine_, arguments_);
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
    wait(State::finished);
  }

  void escape(const os::Crash& crash) {
    // Reading a damaged stack may crash again.
    if (!crash_) {
      crash_ = crash;
      crash_stack_.capture();
    }
    wait(State::finished);
  }

 private:
  static kernels::emulator::Machine machine_for(const Grid& grid);
  void resume();
  [[nodiscard]] std::string describe(const os::Crash& crash);
  void check_barrier();
  void run_block();
  void run_warp(size_t first, size_t last);
  bool complete_exchange(size_t first, size_t last, unsigned partners);
  bool complete_barrier();

  EmulatedKernel* kernel_ = nullptr;
  const void* const* arguments_ = nullptr;
  kernels::emulator::Machine machine_{};
  std::deque<os::Fiber> fibers_;
  std::vector<Thread> threads_;
  int64_t block_ = 0;
  size_t running_ = 0;
  const char* trap_reason_ = nullptr;
  std::optional<os::Crash> crash_;
  os::CallStack crash_stack_;
  AccessWatch watch_;
};

Scheduler& scheduler() {
  static Scheduler& only = *new Scheduler;
  return only;
}

kernels::emulator::Machine Scheduler::machine_for(const Grid& grid) {
  return {
      .block_size = extent_of(grid.threads, grid.threads_y, grid.threads_z),
      .grid_size = extent_of(grid.blocks, grid.blocks_y, grid.blocks_z),
      .barrier =
          [](const Site& site) {
            scheduler().running().barrier = site;
            scheduler().wait(State::at_barrier);
          },
      .exchange = [](unsigned lanes, Word value) -> const Word* {
        Thread& thread = scheduler().running();
        thread.partners = lanes;
        thread.offered = value;
        scheduler().wait(State::at_exchange);
        return thread.received.data();
      },
      .trap = [](const char* reason) { scheduler().trap(reason); },
      .pause = [] { scheduler().wait(State::ready); },
      .leave = [] { scheduler().running().has_returned = true; },
      .synchronise = [] { scheduler().watch_.trust(scheduler().running_); },
      .access =
          [](const void* address, size_t bytes, bool is_write, const void* code) {
            Scheduler& self = scheduler();
            if (self.running().fiber->owns(address)) return;
            self.watch_.note(self.running_, static_cast<const char*>(address), bytes, is_write, code);
          },
  };
}

void Scheduler::run(EmulatedKernel& kernel, const Grid& grid, const void* const* arguments) {
  kernel_ = &kernel;
  arguments_ = arguments;
  trap_reason_ = nullptr;
  crash_.reset();
  machine_ = machine_for(grid);
  {
    const os::Uninterrupted uninterrupted;
    threads_.resize(grid.threads_in_block());
    while (fibers_.size() < threads_.size()) fibers_.emplace_back();
    watch_.start_launch(kernel, grid.shared_bytes);
    mark_margin(kernel.dynamic_shared, grid.shared_bytes);
  }
  // AddressSanitizer has more to say about a crash.
  static const bool has_sanitizer = os::process_has_symbol("__asan_init");
  std::optional<os::CrashGuard> guard;
  if (!has_sanitizer) guard.emplace([](const os::Crash& crash) { scheduler().escape(crash); });
  for (block_ = 0; block_ < grid.blocks * grid.blocks_y * grid.blocks_z; ++block_) {
    machine_.block = place_in(machine_.grid_size, block_);
    run_block();
  }
  check_margin(kernel.dynamic_shared, grid.shared_bytes);
}

std::string Scheduler::describe(const os::Crash& crash) {
  const std::string place = kernel_->place_of(crash_stack_);
  const std::string advice = kernel_->is_watched() ? "" : "; JITOPS_DEBUG=1 shows the line";
  if (crash.kind == os::Crash::Kind::division_by_zero) return concat("divided an integer by zero", place, advice);
  if (crash.kind == os::Crash::Kind::bad_instruction) {
    return concat("reached unreachable code, such as the end of a function that must return a value", place, advice);
  }
  if (running().fiber->owns(crash.address)) return concat("overflowed its stack of 256 KiB", place, advice);
  return concat("accessed the illegal address ", os::address_text(reinterpret_cast<uintptr_t>(crash.address)), place,
                advice);
}

// Runs the thread, and any that it hands its fiber to, until one must wait.
void Scheduler::resume() {
  do {
    os::CrashGuard::run([&] { running().fiber->resume(); });
    if (kernel_->is_watched()) watch_.report();
    if (trap_reason_ != nullptr) {
      fail(ErrorKind::device, "thread ", running_, " of block ", block_, " stopped: ", trap_reason_);
    }
    if (crash_) fail(ErrorKind::device, "thread ", running_, " of block ", block_, " crashed: it ", describe(*crash_));
    os::stop_if_interrupted();
  } while (running().state == State::ready);
}

void Scheduler::run_block() {
  for (Thread& thread : threads_) {
    thread.state = State::unstarted;
    thread.has_returned = false;
  }
  watch_.start_block();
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
      resume();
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
  if (present != 0) watch_.pass_exchange(first / kWarpSize);
  return present != 0;
}

// CUDA wants every thread that has not returned at the same barrier. Other code may work, or may hang.
void Scheduler::check_barrier() {
  const auto waiting = std::ranges::find(threads_, State::at_barrier, &Thread::state);
  if (waiting == threads_.end() || kernel_->has_warned_of(Hazard::divergent_barrier)) return;
  const auto other = std::ranges::find_if(threads_, [&](const Thread& thread) {
    // Only in users' kernels are the `return` statements marked.
    if (thread.state == State::finished) return kernel_->is_users() && !thread.has_returned;
    return thread.state == State::at_barrier && thread.barrier.number != waiting->barrier.number;
  });
  if (other == threads_.end()) return;
  const std::string problem =
      concat("thread ", waiting - threads_.begin(), " of block ", block_, " waits in the __syncthreads()",
             kernel_->place_of(waiting->barrier), ", and thread ", other - threads_.begin(),
             other->state == State::finished ? " has gone past it" : " in another" + kernel_->place_of(other->barrier),
             "; a GPU may hang unless the whole block takes the same branch");
  if (!kernel_->is_users()) fail(ErrorKind::device, problem);
  kernel_->warn_of(Hazard::divergent_barrier, problem);
}

// Returns false once the block has finished.
bool Scheduler::complete_barrier() {
  check_barrier();
  watch_.pass_barrier();
  bool released = false;
  for (size_t index = 0; index < threads_.size(); ++index) {
    if (threads_[index].state == State::at_exchange) {
      fail(ErrorKind::device, "thread ", index, " of block ", block_,
           " waits in a shuffle or ballot that other lanes of its mask never reach");
    }
    if (threads_[index].state != State::at_barrier) continue;
    threads_[index].state = State::ready;
    threads_[index].has_returned = false;
    released = true;
  }
  return released;
}

std::atomic<bool> is_busy = false;
thread_local bool is_own_turn = false;

// One grid runs at a time, because emulated shared memory is static. A grid may never end, so this is no mutex:
// Ctrl-C must stop the wait, and neither exit() nor fork() waits for the turn.
struct Turn {
  Turn() {
    if (is_own_turn) fail(ErrorKind::unavailable, "a signal handler cannot use the emulator that it has interrupted");
    while (is_busy.exchange(true)) {
      std::this_thread::sleep_for(std::chrono::microseconds(200));
      os::stop_if_interrupted();
    }
    is_own_turn = true;
  }
  ~Turn() { is_busy = is_own_turn = false; }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
};

[[gnu::constructor]] void free_the_turn_in_children() {
  os::call_in_forked_children([] { is_busy = is_own_turn; });
}

}  // namespace

void run_grid(EmulatedKernel& kernel, const Grid& grid, const void* const* arguments) {
  const Turn turn;
  scheduler().run(kernel, grid, arguments);
}

}  // namespace jitops::cpu
