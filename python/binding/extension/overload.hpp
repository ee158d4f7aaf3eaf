// One signature of a function that a module offers, and how a call's arguments are matched to it.
#pragma once

#include "values.hpp"

namespace binding::extension {

// As vectorcall passes them: those with a place, and then those with a name.
struct Arguments {
  PyObject* const* objects;
  size_t placed;
  PyObject* names;  // a tuple, or null

  [[nodiscard]] size_t named() const { return names == nullptr ? 0 : PyTuple_GET_SIZE(names); }
};

class Overload {
 public:
  explicit Overload(const jitops_ext_binding& binding);

  // The values for `run`; null, with the reason in `problem` if that is not null, unless the arguments fit.
  const jitops_ext_value* match(const Arguments& given, bool converts, Importer& importer, std::string* problem) const;

  void run(const jitops_ext_value* values, jitops_ext_call* call) const { run_(closure_, values, call); }

  // Such as "(x: Tensor, scale: float = 1.0) -> Tensor".
  [[nodiscard]] const std::string& signature() const { return signature_; }

 private:
  struct Parameter {
    py::object name;  // null if it has none
    std::string label;
    std::string type_text;
    Type type;
    py::object default_value;
  };

  [[nodiscard]] std::string excess(const Arguments& given) const;

  std::vector<Parameter> parameters_;
  size_t positional_count_;
  std::string signature_;
  decltype(jitops_ext_binding::run) run_;
  void* closure_;
};

}  // namespace binding::extension
