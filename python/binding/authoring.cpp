// What jitops.op and jitops.load stand on.
#include "operator.hpp"
#include "private.h"
#include "runtime.hpp"
#include "texts.hpp"

namespace binding {
namespace {

jitops_source source_of(const py::tuple& source) {
  return {text_of(source[0]), text_of(source[1]), source[2].cast<int32_t>()};
}

jitops_pass pass_of(const py::tuple& pass) {
  return {sizeof(jitops_pass), source_of(pass[0]), text_of(pass[1]),
          text_of(pass[2]),    text_of(pass[3]),   text_of(pass[4])};
}

py::tuple define(const py::bytes& signature, const py::tuple& forward, const py::object& backward,
                 const py::list& helpers) {
  std::vector<jitops_source> sources;
  for (const py::handle helper : helpers) sources.push_back(source_of(helper.cast<py::tuple>()));
  const jitops_pass forward_pass = pass_of(forward);
  const jitops_pass backward_pass = backward.is_none() ? jitops_pass{} : pass_of(backward);
  const jitops_definition definition{sizeof definition, text_of(signature),
                                     &forward_pass,     backward.is_none() ? nullptr : &backward_pass,
                                     sources.data(),    sources.size()};
  const jitops_op* forward_op = nullptr;
  const jitops_op* backward_op = nullptr;
  call_runtime(jitops_define, &definition, &forward_op, &backward_op);
  return py::make_tuple(Operator(forward_op), backward_op != nullptr ? py::cast(Operator(backward_op)) : py::none());
}

class LoadedKernel {
 public:
  LoadedKernel(jitops_private_kernel* kernel, std::string name) : kernel_(kernel), name_(std::move(name)) {}

  // `sizes` are the blocks, the threads and the bytes of shared memory. If some arguments are structs, `arguments` has
  // their fields in their place, and `places` has the number of the argument and the path within it for every item.
  void launch(const Framework& framework, const py::tuple& sizes, const py::tuple& arguments,
              const py::tuple& places) const {
    const auto size = [&](int index) { return sizes[index].cast<int64_t>(); };
    const jitops_private_grid grid{{size(0), size(1), size(2)}, {size(3), size(4), size(5)}, size(6)};
    std::vector<TensorView> views(arguments.size());
    std::vector<jitops_private_argument> values(arguments.size());
    const jitops_tensor* first = nullptr;
    for (size_t index = 0; index < values.size(); ++index) {
      jitops_private_argument& each = values[index];
      each.argument = places.empty() ? index : places[index].cast<py::tuple>()[0].cast<size_t>();
      each.path = places.empty() ? "" : text_of(places[index].cast<py::tuple>()[1]);
      try {
        each.value = import(framework, arguments[index], views[index]);
      } catch (const BadArgument& bad) {
        bad.raise(name_, "argument " + std::to_string(each.argument + 1) + each.path);
      }
      if (each.value.kind != JITOPS_VALUE_TENSOR) continue;
      each.is_read_only = framework.is_read_only(arguments[index]) ? 1 : 0;
      if (first == nullptr) first = each.value.as.tensor;
    }
    jitops_host host{};
    if (first != nullptr) framework.configure(first->device, host);
    call_runtime(jitops_private_launch, kernel_, &grid, values.data(), values.size(), &host);
  }

 private:
  // NumPy's scalars count as numbers, and arrays with no dimensions as arrays.
  static jitops_value import(const Framework& framework, py::handle argument, TensorView& view) {
    if (argument.is_none()) return {.kind = JITOPS_VALUE_NONE};
    if (PyLong_Check(argument.ptr())) return import_scalar(JITOPS_VALUE_INT, argument);
    if (PyFloat_Check(argument.ptr()) || !py::hasattr(argument, "__dlpack__")) {
      return import_scalar(PyIndex_Check(argument.ptr()) != 0 ? JITOPS_VALUE_INT : JITOPS_VALUE_FLOAT, argument);
    }
    framework.view_raw(argument, view);
    return {.kind = JITOPS_VALUE_TENSOR, .as = {.tensor = &view.tensor}};
  }

  jitops_private_kernel* kernel_;
  std::string name_;
};

class LoadedFile {
 public:
  LoadedFile(const py::bytes& path, const py::list& include_folders, const py::list& defines) {
    description_ =
        ask_runtime(jitops_private_load, text_of(path), Texts(include_folders).view(), Texts(defines).view(), &file_);
  }

  [[nodiscard]] py::object description() const { return description_; }

  [[nodiscard]] LoadedKernel kernel(const py::bytes& name, const py::list& template_arguments) const {
    jitops_private_kernel* kernel = nullptr;
    call_runtime(jitops_private_take_kernel, file_, text_of(name), Texts(template_arguments).view(), &kernel);
    return {kernel, name};
  }

 private:
  jitops_private_file* file_ = nullptr;
  py::object description_;
};

}  // namespace

void bind_authoring(py::module_& module) {
  module.def("define", define);
  py::class_<LoadedKernel>(module, "LoadedKernel").def("launch", &LoadedKernel::launch);
  py::class_<LoadedFile>(module, "LoadedFile")
      .def(py::init<const py::bytes&, const py::list&, const py::list&>())
      .def_property_readonly("description", &LoadedFile::description)
      .def("kernel", &LoadedFile::kernel);
}

}  // namespace binding
