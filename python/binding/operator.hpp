// Calls any operator, led by its signature.
#pragma once

#include <string>
#include <vector>

#include "framework.hpp"

namespace binding {

class Operator {
 public:
  explicit Operator(const std::string& name);
  explicit Operator(const jitops_op* op);

  [[nodiscard]] const py::dict& description() const { return description_; }

  // Of its derivative: for each, the operator's name, the arguments as (kind, index, detail), the targets and `unless`.
  [[nodiscard]] py::list rules() const;

  // Returns the output, or a tuple or list of several; or NotImplemented if the framework's dispatcher must go first.
  [[nodiscard]] py::object call(const Framework& framework, const py::tuple& arguments, bool dispatched) const {
    return run(framework, arguments, dispatched, {});
  }

  // The same with no dispatcher, writing into the caller's arrays. Outputs that are None or left off are allocated.
  [[nodiscard]] py::object fill(const Framework& framework, const py::tuple& arguments, const py::tuple& out) const {
    return run(framework, arguments, true, out);
  }

 private:
  [[nodiscard]] py::object run(const Framework& framework, const py::tuple& arguments, bool dispatched,
                               py::handle out) const;

  struct Input {
    std::string name;
    int32_t kind;
    bool is_list;
  };

  const jitops_op* op_ = nullptr;
  std::string name_;
  py::dict description_;
  std::vector<Input> inputs_;
  size_t output_count_;
  bool returns_list_;
};

// Flags added to every call of the process, with which tests choose the emulator or the generic kernels.
void set_extra_flags(uint32_t flags);

}  // namespace binding
