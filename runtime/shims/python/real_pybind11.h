// The real pybind11, for a module that needs more than the look-alike has. Such a module suits only one Python.
// The look-alike stays, as jitops_pybind11, and carries torch's types and errors across.
#pragma once

#include "shims/torch.h"

#undef pybind11

// A module has its own libstdc++, so it must not share pybind11's tables with torch, or with any other module.
#define PYBIND11_COMPILER_TYPE "_jitops" C10_STRINGIZE(JITOPS_PYBIND11_TAG)

// A .cu file's own includes of these are gone by now.
#include <pybind11/chrono.h>
#include <pybind11/complex.h>
#include <pybind11/eval.h>
#include <pybind11/functional.h>
#include <pybind11/iostream.h>
#include <pybind11/numpy.h>
#include <pybind11/operators.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>
#include <pybind11/stl_bind.h>

// NOLINTBEGIN(*-identifier-naming, *-optional-access, *-shadowing-base-method): as pybind11 would have them
namespace py = pybind11;  // NOLINT(*-unused-alias-decls): torch's headers give users this

namespace jitops::ext {

inline PyObject* python_of(const jitops_pybind11::object& object) {
  return reinterpret_cast<PyObject*>(object.held().get());
}

// Sets Python's error as the look-alike would, by throwing it again inside one of the look-alike's functions.
inline void translate_torch_error(std::exception_ptr thrown) {
  static thread_local std::exception_ptr pending;
  try {
    std::rethrow_exception(thrown);
  } catch (const c10::Error&) {
    static const jitops_pybind11::cpp_function raise([] { std::rethrow_exception(std::exchange(pending, nullptr)); });
    pending = std::move(thrown);
    PyObject_CallObject(python_of(raise), nullptr);
  }
}

// That of the call whose arguments are being converted, once one of them has been a CUDA tensor.
inline thread_local std::weak_ptr<c10::DeviceGuard> pending_guard;

inline void begin_call() {
  pending_guard.reset();
  [[maybe_unused]] static const bool is_registered =
      (pybind11::register_local_exception_translator(translate_torch_error), true);
  // Python may have resized a tensor that the module keeps.
  static Function forget_tensors("python.begin_call");
  forget_tensors.call<void>();
}

// `Held` owns what a T only points to.
template <class T, class Held = T>
class TorchCaster {
 public:
  static constexpr auto name = pybind11::detail::_("torch object");

  bool load(pybind11::handle given, bool /*converts*/) {
    try {
      const jitops_pybind11::object object(Object::borrow(reinterpret_cast<jitops_ext_object*>(given.ptr())));
      value_.emplace(held_.emplace(object.cast<Held>()));
      return true;
    } catch (const c10::Error&) {
      return false;
    }
  }

  static pybind11::handle cast(const T& value, pybind11::return_value_policy /*policy*/, pybind11::handle /*parent*/) {
    return pybind11::handle(python_of(jitops_pybind11::object::from(value))).inc_ref();
  }

  template <class Wanted>
  using cast_op_type = pybind11::detail::movable_cast_op_type<Wanted>;
  operator T*() { return &*value_; }
  operator T&() { return *value_; }
  operator T&&() && { return std::move(*value_); }

 private:
  std::optional<Held> held_;
  std::optional<T> value_;
};

// A caster lives as long as its call, so the first CUDA tensor's can keep that tensor's device current.
class TensorCaster : public TorchCaster<at::Tensor> {
 public:
  static constexpr auto name = pybind11::detail::_("torch.Tensor");

  bool load(pybind11::handle given, bool converts) {
    if (!TorchCaster::load(given, converts)) return false;
    const at::Tensor& tensor = *this;
    if (tensor.is_cuda() && pending_guard.expired()) {
      pending_guard = guard_ = std::make_shared<c10::DeviceGuard>(tensor.device());
    }
    return true;
  }

 private:
  std::shared_ptr<c10::DeviceGuard> guard_;
};

}  // namespace jitops::ext

namespace pybind11::detail {

// pybind11 has no hook for all calls, but each function that it makes has one of these annotations, or none.
#define JITOPS_BEFORE_CALLS(...)                              \
  template <>                                                 \
  inline void __VA_ARGS__::precall(function_call& /*call*/) { \
    jitops::ext::begin_call();                                \
  }
JITOPS_BEFORE_CALLS(process_attribute_default<name>)
JITOPS_BEFORE_CALLS(process_attribute_default<is_method>)
JITOPS_BEFORE_CALLS(process_attribute_default<is_setter>)
JITOPS_BEFORE_CALLS(process_attribute_default<return_value_policy>)
JITOPS_BEFORE_CALLS(process_attributes<>)
#undef JITOPS_BEFORE_CALLS

template <>
struct type_caster<at::Tensor> : jitops::ext::TensorCaster {};

template <class T>
struct type_caster<c10::ArrayRef<T>> : jitops::ext::TorchCaster<c10::ArrayRef<T>, std::vector<T>> {};

#define JITOPS_CASTER(Type) \
  template <>               \
  struct type_caster<Type> : jitops::ext::TorchCaster<Type> {};
JITOPS_CASTER(at::Generator)
JITOPS_CASTER(c10::Device)
JITOPS_CASTER(c10::Layout)
JITOPS_CASTER(c10::MemoryFormat)
JITOPS_CASTER(c10::Scalar)
JITOPS_CASTER(c10::ScalarType)
JITOPS_CASTER(c10::complex<float>)
JITOPS_CASTER(c10::complex<double>)
#undef JITOPS_CASTER

}  // namespace pybind11::detail
// NOLINTEND(*-identifier-naming, *-optional-access, *-shadowing-base-method)
