#pragma once

#include <pybind11/pybind11.h>

#include <string_view>

#include "interrupts.hpp"
#include "jitops/jitops.h"

namespace binding {

namespace py = pybind11;

// Paths need not be UTF-8, so text from the runtime is decoded as Python decodes file names.
inline py::str decode(std::string_view text) {
  PyObject* decoded = PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "surrogateescape");
  if (decoded == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::str>(decoded);
}

inline void check(jitops_status status) {
  if (status == JITOPS_OK) return;
  const py::str message = decode(jitops_last_error());
  raise_interruption();
  PyObject* type = PyExc_RuntimeError;
  if (status == JITOPS_VALUE_ERROR) type = PyExc_ValueError;
  if (status == JITOPS_TYPE_ERROR) type = PyExc_TypeError;
  if (status == JITOPS_INDEX_ERROR) type = PyExc_IndexError;
  if (status == JITOPS_MEMORY_ERROR) type = PyExc_MemoryError;
  py::set_error(type, message);
  throw py::error_already_set();
}

// Takes ownership of what a function of Python's C API returned, or raises its error.
inline py::object owned(PyObject* result) {
  if (result == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(result);
}

}  // namespace binding
