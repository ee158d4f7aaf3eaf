#include "core/os/interrupt.hpp"

#include <atomic>
#include <chrono>

#include "core/error.hpp"
#include "core/os/uninterrupted.hpp"

namespace jitops::os {
namespace {

constexpr std::chrono::milliseconds kInterval{100};

std::atomic<int (*)()> interrupt_check = nullptr;

}  // namespace

void set_interrupt_check(int (*is_interrupted)()) { interrupt_check = is_interrupted; }

void stop_if_interrupted() {
  thread_local std::chrono::steady_clock::time_point due;
  auto* const is_interrupted = interrupt_check.load(std::memory_order_relaxed);
  // A thread that holds the host's lock may be waiting in fork() for this one.
  if (is_interrupted == nullptr || std::chrono::steady_clock::now() < due || Uninterrupted::is_held()) return;
  const bool stops = is_interrupted() != 0;
  due = std::chrono::steady_clock::now() + kInterval;
  if (stops) fail(ErrorKind::device, "interrupted");
}

}  // namespace jitops::os
