// A look-alike of pybind11 that needs no Python.h, builds quickly, and gives one binary for every Python.
#pragma once

#include "shims/python/builtins.h"
#include "shims/python/function.h"

namespace jitops::ext {

template <class... Guards>
struct Guarded : Guards... {};

// What the call_guard among a function's annotations asks for, if there is one.
template <class... Annotations>
struct GuardAmong {
  using Type = Guarded<>;
};
template <class First, class... Rest>
struct GuardAmong<First, Rest...> : GuardAmong<Rest...> {};
template <class... Guards, class... Rest>
struct GuardAmong<pybind11::call_guard<Guards...>, Rest...> {
  using Type = Guarded<Guards...>;
};

}  // namespace jitops::ext

// NOLINTBEGIN(*-identifier-naming): the names are pybind11's
namespace pybind11 {

class module_ : public object {
 public:
  module_(const object& module) : object(module) {}

  static module_ import(const char* name) { return detail::import(name); }

  template <class Function, class... Annotations>
  module_& def(const char* name, Function function, Annotations... annotations) {
    using Signature = decltype(jitops::ext::signature_of(function));
    jitops::ext::Definition definition;
    (definition.add(annotations), ...);
    Signature::template define<typename jitops::ext::GuardAmong<Annotations...>::Type>(
        definition, held(), name, std::move(function), typename Signature::Indices());
    return *this;
  }

  module_ def_submodule(const char* name, const char* doc = nullptr) const;

  [[nodiscard]] accessor doc() const { return attr("__doc__"); }
};

using module = module_;

class cpp_function : public object {
 public:
  template <class Function, class... Annotations>
  explicit cpp_function(Function function, Annotations... annotations)
      : object(new_scope().def("function", std::move(function), annotations...).attr("function")) {}

 private:
  static module_ new_scope();
};

}  // namespace pybind11
// NOLINTEND(*-identifier-naming)

namespace jitops::ext {

// What PyInit_NAME returns.
void* initialise(const char* name, void (*fill)(pybind11::module_&));

}  // namespace jitops::ext

#ifndef JITOPS_REAL_PYBIND11
namespace py = pybind11;  // NOLINT(*-unused-alias-decls): torch's headers give users this

// In two steps, so that a name that is a macro, as TORCH_EXTENSION_NAME is, expands first.
// NOLINTBEGIN(*-macro-parentheses)
#define PYBIND11_MODULE(name, variable, ...) JITOPS_MODULE(name, variable)
#define JITOPS_MODULE(name, variable)                                       \
  static void jitops_fill_##name(::pybind11::module_&);                     \
  extern "C" __attribute__((visibility("default"))) void* PyInit_##name() { \
    return ::jitops::ext::initialise(#name, jitops_fill_##name);            \
  }                                                                         \
  static void jitops_fill_##name([[maybe_unused]] ::pybind11::module_& variable)
// NOLINTEND(*-macro-parentheses)
#endif
