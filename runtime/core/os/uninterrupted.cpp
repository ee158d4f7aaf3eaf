#include "core/os/uninterrupted.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <thread>

#include "core/error.hpp"

namespace jitops::os {
namespace {

struct Gate {
  std::mutex mutex;
  std::condition_variable changed;
  int inside = 0;
  int forks_waiting = 0;
  std::thread::id exiting_thread;
};

// A pointer, so that it is never destroyed and a child can replace it.
Gate* gate = new Gate;
thread_local int depth = 0;

void wait_until_empty(std::unique_lock<std::mutex>& lock) {
  gate->changed.wait(lock, [] { return gate->inside == (depth > 0 ? 1 : 0); });
}

void before_fork() {
  std::unique_lock lock(gate->mutex);
  ++gate->forks_waiting;
  wait_until_empty(lock);
  lock.release();
}

void after_fork_in_parent() {
  --gate->forks_waiting;
  gate->mutex.unlock();
  gate->changed.notify_all();
}

void after_fork_in_child() {
  gate = new Gate;
  gate->inside = depth > 0 ? 1 : 0;
}

void before_exit() {
  std::unique_lock lock(gate->mutex);
  gate->exiting_thread = std::this_thread::get_id();
  wait_until_empty(lock);
}

// exit() destroys its own thread's locals before it runs any handler. That covers the very first
// compile, during which the compiler registers handlers that ours cannot yet precede.
// A thread_local would not do: the wheel's libstdc++ is made for glibc 2.17, which lacks this, and so uses atexit().
void watch_exit_of_this_thread() {
  using Register = int (*)(void (*destroy)(void*), void* object, void* address_in_library);
  const auto add_destructor = reinterpret_cast<Register>(::dlsym(RTLD_DEFAULT, "__cxa_thread_atexit_impl"));
  if (add_destructor != nullptr)
    add_destructor([](void* /*object*/) { before_exit(); }, nullptr, static_cast<void*>(&gate));
}

[[gnu::constructor]] void install_handlers() {
  ::pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
  if (::syscall(SYS_gettid) == ::getpid()) watch_exit_of_this_thread();
}

}  // namespace

Uninterrupted::Uninterrupted() {
  if (depth == 0) {
    std::unique_lock lock(gate->mutex);
    gate->changed.wait(lock, [] { return gate->forks_waiting == 0; });
    if (gate->exiting_thread != std::thread::id() && gate->exiting_thread != std::this_thread::get_id()) {
      fail(ErrorKind::unavailable, "the process is exiting");
    }
    ++gate->inside;
  }
  ++depth;
}

Uninterrupted::~Uninterrupted() {
  if (--depth > 0) return;
  const std::scoped_lock lock(gate->mutex);
  --gate->inside;
  gate->changed.notify_all();
}

bool Uninterrupted::is_held() { return depth > 0; }

bool Uninterrupted::delays_exit() {
  const std::scoped_lock lock(gate->mutex);
  return gate->exiting_thread != std::thread::id();
}

void Uninterrupted::precede_exit_handlers() { std::atexit(before_exit); }

}  // namespace jitops::os
