#pragma once

#include <memory>

namespace jitops::os {

// A function with its own stack, which runs only when resumed and only until it yields.
class Fiber {
 public:
  Fiber();
  ~Fiber();
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;

  // Abandons whatever the fiber was doing, without unwinding. `body` must not throw.
  void restart(void (*body)());
  void resume();
  void yield();

  // Whether the address is on its stack, or in the guard that an overflow runs into.
  [[nodiscard]] bool owns(const void* address) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace jitops::os
