// How the binding reads and makes one library's arrays, through Python alone: it links none of them.
#pragma once

#include <array>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "errors.hpp"

namespace binding {

inline constexpr size_t kMaxRank = 8;

// A jitops_tensor with room for its shape and strides. It points into itself, so it must not move.
struct TensorView {
  jitops_tensor tensor;
  std::array<int64_t, kMaxRank> shape;
  std::array<int64_t, kMaxRank> strides;

  // Takes two tuples. Strides are divided by `stride_unit`; returns false if one is not a multiple.
  bool set_layout(py::handle shape_tuple, py::handle stride_tuple, int64_t stride_unit);

  // `other` must have strides, and at most kMaxRank dimensions.
  void copy(const jitops_tensor& other);
};

struct Allocation {
  py::object array;
  void* data;
};

// What is wrong with an argument, to follow the operator's and the argument's names in a message.
struct BadArgument : std::runtime_error {
  BadArgument(PyObject* type, const std::string& problem) : std::runtime_error(problem), error_type(type) {}

  [[noreturn]] void raise(const std::string& op, const std::string& argument) const {
    py::set_error(error_type, decode(op + ": " + argument + " " + what()));
    throw py::error_already_set();
  }

  PyObject* error_type;
};

class Framework {
 public:
  // `dtypes` maps the library's dtype objects to DLPack's (code, bits).
  explicit Framework(const py::dict& dtypes);
  virtual ~Framework() = default;
  Framework(const Framework&) = delete;
  Framework& operator=(const Framework&) = delete;

  // Whether something, such as a tracer, must see calls, which therefore go through the library's dispatcher.
  [[nodiscard]] virtual bool is_watched() const { return false; }

  // Returns false if the array must go through the library's dispatcher first, which the call has
  // already done if `dispatched`. Throws BadArgument.
  virtual bool view(py::handle array, bool dispatched, TensorView& view) const = 0;

  // For a kernel that takes the memory as it is, and knows nothing of autograd. Throws BadArgument.
  virtual void view_raw(py::handle array, TensorView& raw) const { view(array, true, raw); }

  [[nodiscard]] virtual bool is_read_only(py::handle /*array*/) const { return false; }

  // `like` is an input of the call, on the same device.
  [[nodiscard]] virtual Allocation allocate(py::handle like, const jitops_tensor& wanted) const = 0;
  [[nodiscard]] virtual py::object shrink(const py::object& array, int64_t rows) const = 0;

  // As jitops_host describes it.
  virtual void multiply(const jitops_tensor& a, const jitops_tensor& b, const jitops_tensor& product,
                        bool accumulate) const = 0;

  // Called when a deterministic call is impossible: returns, perhaps after a warning, if it may run all the same.
  virtual void excuse_nondeterminism(const std::string& problem) const { throw std::runtime_error(problem); }

  // Sets the stream, the threads and the flags.
  virtual void configure(jitops_device device, jitops_host& host) const = 0;

 protected:
  [[nodiscard]] bool supports(jitops_dtype dtype) const;
  [[nodiscard]] jitops_dtype import_dtype(py::handle dtype) const;
  [[nodiscard]] py::handle export_dtype(jitops_dtype dtype) const;

 private:
  std::vector<std::pair<py::object, jitops_dtype>> dtypes_;
};

// Throws BadArgument.
jitops_value import_scalar(int32_t kind, py::handle object);

py::tuple tuple_of(const int64_t* numbers, int count, int64_t factor = 1);
std::string type_name(py::handle object);

// Interned names and vectorcall take half the time of pybind11's attr(), which is a microsecond a call.
class Name {
 public:
  explicit Name(const char* text) : name_(owned(PyUnicode_InternFromString(text))) {}

  [[nodiscard]] py::handle handle() const { return name_; }
  [[nodiscard]] py::object of(py::handle object) const { return owned(PyObject_GetAttr(object.ptr(), name_.ptr())); }
  [[nodiscard]] py::object call(py::handle object) const {
    return owned(PyObject_CallMethodNoArgs(object.ptr(), name_.ptr()));
  }

 private:
  py::object name_;
};

void bind_torch(py::module_& module);
void bind_arrays(py::module_& module);
void bind_authoring(py::module_& module);
void bind_extension_builds(py::module_& module);
void bind_extension_table(py::module_& module);

}  // namespace binding
