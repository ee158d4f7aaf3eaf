#include "bridge.hpp"

#include "../runtime.hpp"
#include "placement.hpp"
#include "private.h"

namespace binding::extension {
namespace {

const Host* the_host = nullptr;

// For the runtime, which takes an error as text.
template <class Body>
const char* with_error_text(const Body& body) {
  thread_local std::string text;
  try {
    body();
    return nullptr;
  } catch (const std::exception& error) {
    return (text = error.what()).c_str();
  }
}

const jitops_ext_gpu* make_gpu_table(int emulated_gpus) {
  const jitops_private_framework framework{
      .current_device = [](int* device) { return with_error_text([&] { *device = current_gpu(); }); },
      .set_device = [](int device) { return with_error_text([&] { set_current_gpu(device); }); },
      .current_stream = [](int device,
                           void** stream) { return with_error_text([&] { *stream = current_stream(device); }); },
      .is_deterministic =
          [](int* answer) {
            return with_error_text([&] {
              const HeldGil gil;
              *answer = owned(PyObject_CallNoArgs(host().is_deterministic.ptr())).ptr() == Py_True ? 1 : 0;
            });
          },
      .emulated_gpus = emulated_gpus};
  return jitops_private_extension_gpu(&framework);
}

py::capsule make_table(const py::object& given) {
  static jitops_ext_table table{.size = sizeof table};
  auto* made = new Host(given);
  table.gpu = made->gpu = make_gpu_table(given.attr("emulated_gpus").cast<int>());
  the_host = made;
  table.retain = [](jitops_ext_object* object) {
    const HeldGil gil;
    Py_INCREF(python_of(object));
  };
  table.release = [](jitops_ext_object* object) {
    // A module's static objects outlive Python.
    if (Py_IsInitialized() == 0) return;
    const HeldGil gil;
    Py_DECREF(python_of(object));
  };
  add_tensor_functions(table);
  add_call_functions(table);
  add_module_functions(table);
  return py::capsule(&table, JITOPS_EXT_TABLE_MODULE "." JITOPS_EXT_TABLE_ATTRIBUTE);
}

}  // namespace

Host::Host(const py::object& host)
    : tensor_type(host.attr("tensor_type")),
      dtype_type(host.attr("dtype_type")),
      device_type(host.attr("device_type")),
      layout_type(host.attr("layout_type")),
      memory_format_type(host.attr("memory_format_type")),
      dtypes(host.attr("dtypes")),
      layouts(host.attr("layouts")),
      memory_formats(host.attr("memory_formats")),
      make_device(host.attr("make_device")),
      describe_device(host.attr("describe_device")),
      current_device(host.attr("current_device")),
      set_device(host.attr("set_device")),
      current_stream(host.attr("current_stream")),
      is_deterministic(host.attr("is_deterministic")),
      empty(host.attr("empty")),
      zeros(host.attr("zeros")),
      empty_on_cpu(host.attr("empty_on_cpu")),
      empty_on_current_gpu(host.attr("empty_on_current_gpu")),
      from_dlpack(host.attr("from_dlpack")),
      find_function(host.attr("find_function")),
      find_error_type(host.attr("find_error_type")),
      is_posing(host.attr("is_posing").cast<bool>()),
      exchange(is_posing ? nullptr : dlpack::exchange_api_of(tensor_type)) {}

const Host& host() { return *the_host; }

py::object current_exception() {
  try {
    throw;
  } catch (const py::error_already_set& error) {
    if (error.trace()) PyException_SetTraceback(error.value().ptr(), error.trace().ptr());
    return error.value();
  } catch (const py::builtin_exception& error) {
    error.set_error();
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    py::set_error(PyExc_RuntimeError, decode(error.what()));
  }
  return py::error_already_set().value();
}

}  // namespace binding::extension

void binding::bind_extension_table(py::module_& module) { module.def("extension_table", extension::make_table); }
