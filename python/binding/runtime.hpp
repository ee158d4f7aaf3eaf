// Calls into the runtime that may take a while.
#pragma once

#include "errors.hpp"
#include "gil.hpp"

namespace binding {

// Without the GIL. Raises the function's error.
template <class Function, class... Arguments>
void call_runtime(Function function, Arguments... arguments) {
  jitops_status status = JITOPS_OK;
  {
    const ReleasedGil gil;
    status = function(arguments...);
  }
  check(status);
}

// The same for a function of the private API whose last parameter gets its JSON reply.
template <class Function, class... Arguments>
py::object ask_runtime(Function function, Arguments... arguments) {
  const char* json = nullptr;
  call_runtime(function, arguments..., &json);
  return py::module_::import("json").attr("loads")(decode(json));
}

}  // namespace binding
