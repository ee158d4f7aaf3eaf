#include "interrupts.hpp"

#include <utility>

#include "errors.hpp"
#include "gil.hpp"
#include "private.h"

namespace binding {
namespace {

// What a handler raised. It waits here while the runtime unwinds.
thread_local PyObject* interruption = nullptr;

// Returns -1 if there was one, as Python's own functions do.
int restore_interruption(void* /*unused*/) {
  if (interruption == nullptr) return 0;
  const auto exception = py::reinterpret_steal<py::object>(std::exchange(interruption, nullptr));
  py::set_error(py::type::handle_of(exception), exception);
  return -1;
}

int is_interrupted() {
  if (PyGILState_GetThisThreadState() == nullptr) return 0;
  const HeldGil gil;
  {
    // An extension keeps the GIL as it waits for the emulator, which the thread that it waits for may need.
    const ReleasedGil turn_of_others;
  }
  if (PyErr_CheckSignals() == 0) return 0;
  interruption = py::object(py::error_already_set().value()).release().ptr();
  // In case the caller drops the runtime's error, as an extension may.
  Py_AddPendingCall(restore_interruption, nullptr);
  return 1;
}

}  // namespace

void watch_for_interrupts() { jitops_private_set_interrupt_check(is_interrupted); }

void raise_interruption() {
  // Ctrl-C in a terminal also reaches a compiler, whose failure then comes first.
  if (restore_interruption(nullptr) != 0 || PyErr_CheckSignals() != 0) throw py::error_already_set();
}

}  // namespace binding
