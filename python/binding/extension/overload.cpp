#include "overload.hpp"

#include <algorithm>

namespace binding::extension {
namespace {

bool is_same_text(py::handle a, py::handle b) { return a && (a.is(b) || PyUnicode_Compare(a.ptr(), b.ptr()) == 0); }

PyObject* find_named(const Arguments& given, py::handle name) {
  for (size_t index = 0; index < given.named(); ++index) {
    if (is_same_text(name, PyTuple_GET_ITEM(given.names, index))) return given.objects[given.placed + index];
  }
  return nullptr;
}

// A number that does not fit is of the right type, so its value says more.
std::string describe(py::handle object) {
  return PyLong_Check(object.ptr()) ? "the int " + std::string(py::repr(object)) : type_name(object);
}

}  // namespace

Overload::Overload(const jitops_ext_binding& binding)
    : positional_count_(binding.positional_count), run_(binding.run), closure_(binding.closure) {
  for (const jitops_ext_parameter& each : std::span(binding.parameters, binding.parameter_count)) {
    const size_t place = parameters_.size();
    const Parameter& parameter = parameters_.emplace_back(
        each.name != nullptr ? owned(PyUnicode_InternFromString(each.name)) : py::object(),
        each.name != nullptr ? each.name : "arg" + std::to_string(place), each.type, Type::parse(each.type),
        py::reinterpret_borrow<py::object>(python_of(each.default_value)));
    signature_ += std::string(place == 0 ? "" : ", ") + (place == positional_count_ ? "*, " : "") + parameter.label +
                  ": " + each.type;
    if (parameter.default_value) signature_ += " = " + std::string(py::repr(parameter.default_value));
  }
  signature_ = "(" + signature_ + ") -> " + binding.result_type;
}

std::string Overload::excess(const Arguments& given) const {
  if (given.placed > positional_count_) {
    return "it takes " + std::to_string(positional_count_) + " arguments by position, got " +
           std::to_string(given.placed);
  }
  for (size_t index = 0; index < given.named(); ++index) {
    const py::handle name = PyTuple_GET_ITEM(given.names, index);
    const auto found =
        std::ranges::find_if(parameters_, [&](const Parameter& each) { return is_same_text(each.name, name); });
    if (found == parameters_.end()) return "no argument is named " + std::string(py::str(name));
    if (found < parameters_.begin() + static_cast<int64_t>(given.placed)) return found->label + " is given twice";
  }
  return {};
}

const jitops_ext_value* Overload::match(const Arguments& given, bool converts, Importer& importer,
                                        std::string* problem) const {
  const auto refuse = [&](const auto& explain) {
    if (problem != nullptr) *problem = explain();
    return nullptr;
  };
  const auto explain_excess = [&] { return excess(given); };
  if (given.placed > positional_count_) return refuse(explain_excess);
  // One more, so that it is never null.
  const std::span<jitops_ext_value> values = importer.make_values(parameters_.size() + 1);
  size_t named = 0;
  for (size_t index = 0; index < parameters_.size(); ++index) {
    const Parameter& parameter = parameters_[index];
    PyObject* object = index < given.placed ? given.objects[index] : find_named(given, parameter.name);
    named += index >= given.placed && object != nullptr ? 1 : 0;
    const bool is_default = object == nullptr;
    if (is_default) object = parameter.default_value.ptr();
    if (object == nullptr) {
      return refuse([&] { return excess(given).empty() ? parameter.label + " is missing" : excess(given); });
    }
    const std::optional<jitops_ext_value> value = importer.import(object, parameter.type, converts || is_default);
    if (!value)
      return refuse([&] { return parameter.label + " must be " + parameter.type_text + ", got " + describe(object); });
    values[index] = *value;
  }
  return named == given.named() ? values.data() : refuse(explain_excess);
}

}  // namespace binding::extension
