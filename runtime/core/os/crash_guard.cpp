#include "core/os/crash_guard.hpp"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>

namespace jitops::os {
namespace {

constexpr std::array kSignals{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP};

// The crash may be that the thread's own stack is full.
alignas(64) std::array<char, size_t{128} << 10> handler_stack;

std::array<struct sigaction, kSignals.size()> earlier_actions;
stack_t earlier_stack;
void (*escape_from)(const Crash&) = nullptr;
std::atomic<pthread_t> guarded_thread;
std::atomic<bool> armed = false;

Crash::Kind kind_of(int signal) {
  if (signal == SIGSEGV || signal == SIGBUS) return Crash::Kind::bad_address;
  return signal == SIGFPE ? Crash::Kind::division_by_zero : Crash::Kind::bad_instruction;
}

void handle(int signal, siginfo_t* details, void* /*context*/) {
  const bool was_sent = details->si_code <= 0;
  if (!was_sent && armed && ::pthread_equal(::pthread_self(), guarded_thread) != 0) {
    escape_from({kind_of(signal), details->si_addr});
  }
  // A faulting instruction runs again when this returns, and then meets the earlier handler.
  ::sigaction(signal, &earlier_actions[std::ranges::find(kSignals, signal) - kSignals.begin()], nullptr);
  if (was_sent || signal == SIGTRAP) ::raise(signal);
}

}  // namespace

CrashGuard::CrashGuard(void (*escape)(const Crash&)) {
  escape_from = escape;
  guarded_thread = ::pthread_self();
  const stack_t stack{.ss_sp = handler_stack.data(), .ss_size = handler_stack.size()};
  ::sigaltstack(&stack, &earlier_stack);
  struct sigaction action{};
  action.sa_sigaction = handle;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
  for (size_t index = 0; index < kSignals.size(); ++index) {
    struct sigaction earlier{};
    ::sigaction(kSignals[index], &action, &earlier);
    // It is ours in a child that was forked while another thread had a guard.
    if (earlier.sa_sigaction != handle) earlier_actions[index] = earlier;
  }
}

CrashGuard::~CrashGuard() {
  for (size_t index = 0; index < kSignals.size(); ++index) {
    ::sigaction(kSignals[index], &earlier_actions[index], nullptr);
  }
  ::sigaltstack(&earlier_stack, nullptr);
}

void CrashGuard::arm(bool is_armed) { armed = is_armed; }

}  // namespace jitops::os
