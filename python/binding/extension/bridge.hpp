// What the files of this folder share. Together they are the half of runtime/shims/table.h that needs Python.
#pragma once

#include "../dlpack.hpp"
#include "../gil.hpp"
#include "shims/table.h"

namespace binding::extension {

// What jitops._extension.bridge supplies. It lasts for good.
struct Host {
  explicit Host(const py::object& host);

  py::object tensor_type, dtype_type, device_type, layout_type, memory_format_type;
  py::tuple dtypes, layouts, memory_formats;  // in c10's order
  py::object make_device, describe_device;
  py::object current_device, set_device, current_stream, is_deterministic;
  py::object empty, zeros, empty_on_cpu, empty_on_current_gpu, from_dlpack;
  py::object find_function, find_error_type;
  bool is_posing;                       // under `jitops emulate`
  const dlpack::ExchangeApi* exchange;  // null if it cannot be used
  const jitops_ext_gpu* gpu = nullptr;
};

const Host& host();

inline PyObject* python_of(jitops_ext_object* object) { return reinterpret_cast<PyObject*>(object); }
inline jitops_ext_object* handle_of(PyObject* object) { return reinterpret_cast<jitops_ext_object*>(object); }

// Call inside a catch block.
py::object current_exception();

// Runs the body with the GIL, and returns what it threw as the table's functions do.
template <class Body>
jitops_ext_object* guarded(const Body& body) {
  const HeldGil gil;
  try {
    body();
    return nullptr;
  } catch (const std::exception&) {
    return handle_of(current_exception().release().ptr());
  }
}

// Each fills in its part of the table.
void add_tensor_functions(jitops_ext_table& table);
void add_call_functions(jitops_ext_table& table);
void add_module_functions(jitops_ext_table& table);

}  // namespace binding::extension
