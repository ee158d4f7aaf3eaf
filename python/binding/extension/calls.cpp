// Calls from a module to torch's operators and to the runtime's services.
#include "placement.hpp"
#include "tensors.hpp"
#include "values.hpp"

// NOLINTNEXTLINE(*-identifier-naming): the table's name
struct jitops_ext_function {
  // Of a service that is written here.
  pybind11::object (*native)(std::span<const jitops_ext_value> arguments) = nullptr;
  pybind11::object callable;
  bool mutates = false;
  binding::extension::Type result;
};

namespace binding::extension {
namespace {

jitops_ext_function look_up(std::string_view name) {
  if (name == "empty") return {[](auto arguments) { return allocate(arguments, false); }};
  if (name == "zeros") return {[](auto arguments) { return allocate(arguments, true); }};
  if (name == "wrap_memory") return {wrap_memory};
  const py::tuple found = host().find_function(decode(name));
  return {nullptr, found[0], found[1].cast<bool>(), Type::parse(found[2].cast<std::string>())};
}

py::object call_python(const jitops_ext_function& function, std::span<const jitops_ext_value> arguments) {
  std::array<std::byte, 512> room;
  std::pmr::monotonic_buffer_resource memory(room.data(), room.size());
  std::pmr::vector<py::object> objects(&memory);
  objects.reserve(arguments.size());
  // The first place is the callee's to use, which saves a bound method a copy.
  std::pmr::vector<PyObject*> pointers(arguments.size() + 1, &memory);
  for (const jitops_ext_value& each : arguments) {
    const bool are_sizes = each.kind == JITOPS_EXT_INTS;
    objects.push_back(are_sizes ? py::object(tuple_of(each.as.integers, static_cast<int>(each.count)))
                                : to_python(each));
    pointers[objects.size()] = objects.back().ptr();
  }
  forget_placement();  // the callee may change it, and may call a module in turn
  PyObject* const result = PyObject_Vectorcall(function.callable.ptr(), pointers.data() + 1,
                                               arguments.size() | PY_VECTORCALL_ARGUMENTS_OFFSET, nullptr);
  // Even a call that failed may have resized something.
  if (function.mutates) raise_epoch();
  return owned(result);
}

void deliver(py::handle object, const Type& type, jitops_ext_receiver receive, void* context) {
  Importer importer;
  const std::optional<jitops_ext_value> value = importer.import(object, type);
  if (!value) throw std::runtime_error("Unable to cast Python instance of type " + type_name(object) + " to C++ type");
  receive(context, &*value);
}

jitops_ext_object* call_function(jitops_ext_function* function, const jitops_ext_value* given, size_t count,
                                 jitops_ext_receiver receive, void* context) {
  return guarded([&] {
    const std::span arguments(given, count);
    const py::object result =
        function->native != nullptr ? function->native(arguments) : call_python(*function, arguments);
    if (receive == nullptr) return;
    // As in torch, `t.to(t.dtype()).sizes()` must live as long as `t`.
    const bool is_first = count > 0 && given->kind == JITOPS_EXT_TENSOR && given->as.tensor != nullptr &&
                          python_of(given->as.tensor->object) == result.ptr();
    is_first ? receive(context, given) : deliver(result, function->result, receive, context);
  });
}

}  // namespace

void add_call_functions(jitops_ext_table& table) {
  table.find_function = [](const char* name, jitops_ext_function** function) {
    return guarded([&] { *function = new jitops_ext_function(look_up(name)); });
  };
  table.call_function = call_function;
  table.to_object = [](const jitops_ext_value* value, jitops_ext_object** object) {
    return guarded([&] { *object = handle_of(to_python(*value).release().ptr()); });
  };
  table.from_object = [](jitops_ext_object* object, const char* type, jitops_ext_receiver receive, void* context) {
    return guarded([&] { deliver(python_of(object), Type::parse(type), receive, context); });
  };
}

}  // namespace binding::extension
