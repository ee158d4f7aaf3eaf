#pragma once

#include <Python.h>

#include <chrono>
#include <thread>

namespace binding {

// Before 3.14, an exiting interpreter ends a daemon thread that asks for the GIL by unwinding it, which through C++
// frames aborts the process. Do as 3.14 does, and wait for the end.
template <class Take>
void take_gil(const Take& take) {
  try {
    take();
  } catch (...) {
    while (true) std::this_thread::sleep_for(std::chrono::hours(1));
  }
}

// For code that any thread may call, with or without the GIL.
class HeldGil {
 public:
  HeldGil() {
    take_gil([&] { state_ = PyGILState_Ensure(); });
  }
  ~HeldGil() { PyGILState_Release(state_); }
  HeldGil(const HeldGil&) = delete;
  HeldGil& operator=(const HeldGil&) = delete;

 private:
  PyGILState_STATE state_{};
};

// Lets other Python threads run while the runtime compiles, computes or waits.
class ReleasedGil {
 public:
  ReleasedGil() : thread_(PyEval_SaveThread()) {}
  ~ReleasedGil() { acquire(); }
  ReleasedGil(const ReleasedGil&) = delete;
  ReleasedGil& operator=(const ReleasedGil&) = delete;

  // For callbacks into Python. `body` must not throw.
  template <class Body>
  void while_held(const Body& body) {
    acquire();
    body();
    thread_ = PyEval_SaveThread();
  }

 private:
  void acquire() {
    take_gil([&] { PyEval_RestoreThread(thread_); });
  }

  PyThreadState* thread_;
};

}  // namespace binding
