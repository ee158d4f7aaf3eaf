// A built module as Python sees it: the module object, its functions, and the way into each of them.
#include <cstring>
#include <deque>

#include "overload.hpp"
#include "placement.hpp"
#include "tensors.hpp"

// NOLINTNEXTLINE(*-identifier-naming): the table's name
struct jitops_ext_call {
  pybind11::object result, exception;
};

namespace binding::extension {
namespace {

PyObject* raise(const py::object& exception) {
  PyErr_SetObject(py::type::handle_of(exception).ptr(), exception.ptr());
  return nullptr;
}

// It lasts for good, as its module does.
class BoundFunction {
 public:
  static void define(py::handle scope, const jitops_ext_binding& binding) {
    const py::object old = py::getattr(scope, binding.name, py::none());
    const bool is_overload = PyCFunction_Check(old.ptr()) && PyCFunction_GET_FUNCTION(old.ptr()) == entry();
    auto* function = is_overload ? of(PyCFunction_GET_SELF(old.ptr())) : new BoundFunction(binding.name);
    function->doc_ +=
        (is_overload ? "\n" : "") + function->name_ + function->overloads_.emplace_back(binding).signature() + "\n";
    if (binding.doc != nullptr) function->doc_ += std::string("\n") + binding.doc + "\n";
    function->method_.ml_doc = function->doc_.c_str();
    if (is_overload) return;
    const py::object module_name = scope.attr("__name__");
    scope.attr(binding.name) =
        owned(PyCFunction_NewEx(&function->method_, py::capsule(function).ptr(), module_name.ptr()));
  }

 private:
  explicit BoundFunction(const char* name)
      : name_(name), method_{name_.c_str(), entry(), METH_FASTCALL | METH_KEYWORDS} {}

  static BoundFunction* of(PyObject* capsule) {
    return static_cast<BoundFunction*>(PyCapsule_GetPointer(capsule, nullptr));
  }
  static PyCFunction entry() { return reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(enter)); }

  static PyObject* enter(PyObject* self, PyObject* const* objects, Py_ssize_t placed, PyObject* names) {
    try {
      return of(self)->call({objects, static_cast<size_t>(placed), names});
    } catch (const std::exception&) {
      return raise(current_exception());
    }
  }

  // As in pybind11, an overload that needs no conversion goes first.
  [[nodiscard]] PyObject* call(const Arguments& given) const {
    raise_epoch();
    for (int converts = overloads_.size() == 1 ? 1 : 0; converts < 2; ++converts) {
      for (const Overload& overload : overloads_) {
        Importer importer;
        const jitops_ext_value* values = overload.match(given, converts != 0, importer, nullptr);
        if (values == nullptr) continue;
        const CallPlacement placement(importer.tensors());
        jitops_ext_call call;
        overload.run(values, &call);
        placement.restore();
        if (call.exception) raise_interruption();
        return call.exception ? raise(call.exception) : call.result.release().ptr();
      }
    }
    throw py::type_error(mismatch(given));
  }

  [[nodiscard]] std::string mismatch(const Arguments& given) const {
    std::string message = name_ + "(): incompatible function arguments.";
    for (const Overload& overload : overloads_) {
      Importer importer;
      std::string problem;
      overload.match(given, true, importer, &problem);
      message += "\n  " + name_ + overload.signature() + "\n    " + problem;
    }
    return message;
  }

  std::string name_;
  std::string doc_;
  PyMethodDef method_;
  std::deque<Overload> overloads_;
};

jitops_ext_object* create_module(const char* name, void (*fill)(jitops_ext_object*, jitops_ext_call*)) {
  // With a size of 0 and not -1, Python fills the module again if it is imported again.
  PyObject* const module = PyModule_Create(new PyModuleDef({PyModuleDef_HEAD_INIT, name, nullptr, 0}));
  if (module == nullptr) return nullptr;
  jitops_ext_call call;
  fill(handle_of(module), &call);
  if (!call.exception) return handle_of(module);
  Py_DECREF(module);
  raise(call.exception);
  py::raise_from(PyExc_ImportError, (std::string("the module ") + name + " failed as it started").c_str());
  return nullptr;
}

template <class Body>
void settle(jitops_ext_call* call, const Body& body) {
  if (jitops_ext_object* exception = guarded(body)) {
    const HeldGil gil;
    call->exception = py::reinterpret_steal<py::object>(python_of(exception));
  }
}

}  // namespace

void add_module_functions(jitops_ext_table& table) {
  table.create_module = create_module;
  table.define = [](jitops_ext_object* scope, const jitops_ext_binding* binding) {
    return guarded([&] { BoundFunction::define(python_of(scope), *binding); });
  };
  table.finish = [](jitops_ext_call* call, const jitops_ext_value* result) {
    settle(call, [&] { call->result = to_python(*result); });
  };
  table.fail = [](jitops_ext_call* call, const char* type, const char* message, jitops_ext_object* exception) {
    settle(call, [&] {
      call->exception = exception != nullptr ? py::reinterpret_borrow<py::object>(python_of(exception))
                                             : host().find_error_type(type)(decode(message));
    });
  };
}

}  // namespace binding::extension
