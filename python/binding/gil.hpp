#pragma once

#include <Python.h>

#include <chrono>
#include <thread>

namespace binding {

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
    try {
      PyEval_RestoreThread(thread_);
    } catch (...) {
      // Before 3.14, an exiting interpreter ends a daemon thread here by unwinding it, which through
      // C++ frames aborts the process. Do as 3.14 does, and wait for the end.
      while (true) std::this_thread::sleep_for(std::chrono::hours(1));
    }
  }

  PyThreadState* thread_;
};

}  // namespace binding
