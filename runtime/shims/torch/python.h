// torch's helpers for bindings.
#pragma once

#include "shims/python/module.h"
#include "shims/torch/tensor.h"

namespace torch {

// Every binding already turns C++ errors into Python's.
template <class Function>
Function wrap_pybind_function(Function function) {
  return function;
}

namespace python::detail {
template <class Object>
Dtype py_object_to_dtype(const Object& object) {
  return object.template cast<Dtype>();
}

template <class Object>
Device py_object_to_device(const Object& object) {
  return object.template cast<Device>();
}
}  // namespace python::detail

}  // namespace torch
