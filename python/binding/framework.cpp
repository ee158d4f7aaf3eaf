#include "framework.hpp"

#include <algorithm>

namespace binding {

bool TensorView::set_layout(py::handle shape_tuple, py::handle stride_tuple, int64_t stride_unit) {
  const Py_ssize_t rank = PyTuple_Size(shape_tuple.ptr());
  if (rank < 0 || PyTuple_Size(stride_tuple.ptr()) != rank)
    throw BadArgument{PyExc_TypeError, "has no plain shape and strides"};
  if (static_cast<size_t>(rank) > kMaxRank) {
    throw BadArgument{PyExc_ValueError, "has too many dimensions: " + std::to_string(rank)};
  }
  bool whole_elements = true;
  for (Py_ssize_t dimension = 0; dimension < rank; ++dimension) {
    shape[dimension] = PyLong_AsLongLong(PyTuple_GET_ITEM(shape_tuple.ptr(), dimension));
    const int64_t stride = PyLong_AsLongLong(PyTuple_GET_ITEM(stride_tuple.ptr(), dimension));
    strides[dimension] = stride_unit == 1 ? stride : stride / stride_unit;
    whole_elements &= shape[dimension] <= 1 || strides[dimension] * stride_unit == stride;
  }
  if (PyErr_Occurred() != nullptr) throw py::error_already_set();
  tensor.ndim = static_cast<int32_t>(rank);
  tensor.shape = shape.data();
  tensor.strides = strides.data();
  tensor.byte_offset = 0;
  return whole_elements;
}

void TensorView::copy(const jitops_tensor& other) {
  std::copy_n(other.shape, other.ndim, shape.begin());
  std::copy_n(other.strides, other.ndim, strides.begin());
  tensor = other;
  tensor.shape = shape.data();
  tensor.strides = strides.data();
}

Framework::Framework(const py::dict& dtypes) {
  for (const auto& [dtype, numbers] : dtypes) {
    const auto [code, bits] = numbers.cast<std::pair<uint8_t, uint8_t>>();
    dtypes_.emplace_back(py::reinterpret_borrow<py::object>(dtype), jitops_dtype{code, bits, 1});
  }
}

bool Framework::supports(jitops_dtype dtype) const {
  return dtype.lanes == 1 && std::ranges::any_of(dtypes_, [&](const auto& known) {
           return known.second.code == dtype.code && known.second.bits == dtype.bits;
         });
}

jitops_dtype Framework::import_dtype(py::handle dtype) const {
  for (const auto& [known, numbers] : dtypes_) {
    if (known.is(dtype)) return numbers;
  }
  // NumPy has equal dtypes that are not the same object.
  for (const auto& [known, numbers] : dtypes_) {
    if (known.equal(dtype)) return numbers;
  }
  throw BadArgument{PyExc_TypeError, "has the unsupported dtype " + std::string(py::str(dtype))};
}

py::handle Framework::export_dtype(jitops_dtype dtype) const {
  for (const auto& [known, numbers] : dtypes_) {
    if (numbers.code == dtype.code && numbers.bits == dtype.bits) return known;
  }
  throw py::type_error("the result has a dtype that this array library lacks");
}

jitops_value import_scalar(int32_t kind, py::handle object) {
  jitops_value value{.kind = kind};
  const char* expected = "an int";
  if (kind == JITOPS_VALUE_INT) {
    value.as.integer = PyLong_AsLongLong(object.ptr());
  } else if (kind == JITOPS_VALUE_FLOAT) {
    if (!PyFloat_Check(object.ptr()) && !PyLong_Check(object.ptr()) &&
        py::getattr(object, "requires_grad", py::none()).ptr() == Py_True) {
      throw BadArgument{PyExc_TypeError, "must be a float, got a tensor whose gradient would be lost"};
    }
    expected = "a float";
    value.as.real = PyFloat_AsDouble(object.ptr());
  } else {
    // Not just anything with a truth value: the string "False" has one.
    if (PyNumber_Check(object.ptr()) == 0)
      throw BadArgument{PyExc_TypeError, "must be a bool, got " + type_name(object)};
    expected = "a bool";
    value.as.integer = PyObject_IsTrue(object.ptr());
  }
  if (PyErr_Occurred() == nullptr) return value;
  const bool overflows = PyErr_ExceptionMatches(PyExc_OverflowError) != 0;
  PyErr_Clear();
  if (overflows) throw BadArgument{PyExc_ValueError, "does not fit in 64 bits"};
  throw BadArgument{PyExc_TypeError, std::string("must be ") + expected + ", got " + type_name(object)};
}

py::tuple tuple_of(const int64_t* numbers, int count, int64_t factor) {
  py::tuple tuple(count);
  for (int index = 0; index < count; ++index) {
    PyTuple_SET_ITEM(tuple.ptr(), index, py::int_(numbers[index] * factor).release().ptr());
  }
  return tuple;
}

std::string type_name(py::handle object) { return Py_TYPE(object.ptr())->tp_name; }

}  // namespace binding
