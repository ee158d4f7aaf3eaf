// pybind11's class_ and enum_. The Python classes themselves are the runtime's.
#pragma once

#include "shims/python/module.h"

namespace jitops::ext {

// A member function as a function whose first parameter is the object.
template <class T, class Function>
Function as_function(Function function) {
  return function;
}
template <class T, class Result, class Class, class... Parameters>
auto as_function(Result (Class::*member)(Parameters...)) {
  return [member](T& self, Parameters... arguments) -> Result {
    return (self.*member)(std::forward<Parameters>(arguments)...);
  };
}
template <class T, class Result, class Class, class... Parameters>
auto as_function(Result (Class::*member)(Parameters...) const) {
  return [member](const T& self, Parameters... arguments) -> Result {
    return (self.*member)(std::forward<Parameters>(arguments)...);
  };
}

// All of a class_ that does not depend on its C++ type.
class BoundClass : public pybind11::object {
 public:
  [[nodiscard]] pybind11::accessor doc() const { return attr("__doc__"); }

 protected:
  struct Base {
    const std::type_info* type;  // null for a holder
    std::ptrdiff_t offset;
  };

  BoundClass(const object& scope, const char* name, const std::type_info& type, std::initializer_list<Base> bases,
             bool has_dictionary);
  BoundClass(const object& scope, const char* name, const std::type_info& type, bool is_scoped, bool is_arithmetic);

  // Each C++ function is first defined in this scope, where those of one name become overloads.
  [[nodiscard]] pybind11::module_ functions() const { return object(attr("_jitops_functions")); }
  // `kind` is "method", "operator" or "static".
  void add_method(const char* name, const char* kind) const;
  void add_property(const char* name, const object& getter, const object& setter) const;
  void add_enumerator(const char* name, int64_t value) const;
  void export_enumerators(const object& scope) const;
  static void construct(const object& self, const std::type_info& type, const void* address, const Object& owner);

  void annotate(const char* text) const { doc() = text; }
  template <class Other>
  void annotate(const Other& /*mark*/) const {}
};

template <class... Parameters>
struct Constructor {};

template <class Function>
struct Factory {
  Function function;
};

template <class Wanted, class... Among>
inline constexpr bool kIsAmong = (std::is_base_of_v<Wanted, Among> || ...);

}  // namespace jitops::ext

// NOLINTBEGIN(*-identifier-naming): the names are pybind11's
namespace pybind11 {

struct arithmetic {};
struct dynamic_attr {};
struct module_local {};

template <class... Parameters>
jitops::ext::Constructor<Parameters...> init() {
  return {};
}

template <class Function>
jitops::ext::Factory<Function> init(Function function) {
  return {std::move(function)};
}

// `Options` are base classes, and a holder. Any holder will do, since every object is owned by a shared_ptr.
template <class T, class... Options>
class class_ : public jitops::ext::BoundClass {
 public:
  template <class... Annotations>
  class_(const object& scope, const char* name, const Annotations&... annotations)
      : BoundClass(scope, name, typeid(T), {base<Options>()...}, jitops::ext::kIsAmong<dynamic_attr, Annotations...>) {
    static_assert(!jitops::ext::kIsAmong<object, Annotations...>, "jitops needs a base class as a template argument");
    (annotate(annotations), ...);
  }

  template <class Function, class... Annotations>
  class_& def(const char* name, Function function, Annotations... annotations) {
    if constexpr (jitops::ext::kIsAmong<arg, Annotations...>) {
      functions().def(name, jitops::ext::as_function<T>(std::move(function)), arg("self"), annotations...);
    } else {
      functions().def(name, jitops::ext::as_function<T>(std::move(function)), annotations...);
    }
    add_method(name, jitops::ext::kIsAmong<is_operator, Annotations...> ? "operator" : "method");
    return *this;
  }

  template <class... Parameters, class... Annotations>
  class_& def(jitops::ext::Constructor<Parameters...> /*constructor*/, Annotations... annotations) {
    const auto make = [](Parameters... arguments) {
      if constexpr (std::is_constructible_v<T, Parameters...>) {
        return new T(std::forward<Parameters>(arguments)...);
      } else {
        return new T{std::forward<Parameters>(arguments)...};
      }
    };
    return def(init(make), annotations...);
  }

  template <class Function, class... Annotations>
  class_& def(jitops::ext::Factory<Function> factory, Annotations... annotations) {
    using Signature = decltype(jitops::ext::signature_of(factory.function));
    return def("__init__", constructing(std::move(factory.function), Signature()), annotations...);
  }

  template <class Function, class... Annotations>
  class_& def_static(const char* name, Function function, Annotations... annotations) {
    functions().def(name, std::move(function), annotations...);
    add_method(name, "static");
    return *this;
  }

  template <class Getter, class Setter>
  class_& def_property(const char* name, Getter get, Setter set, const char* doc = nullptr) {
    add_property(name, getter(std::move(get), doc), cpp_function(jitops::ext::as_function<T>(std::move(set))));
    return *this;
  }

  template <class Getter>
  class_& def_property_readonly(const char* name, Getter get, const char* doc = nullptr) {
    add_property(name, getter(std::move(get), doc), none());
    return *this;
  }

  template <class Member, class Class>
  class_& def_readwrite(const char* name, Member Class::* member, const char* doc = nullptr) {
    return def_property(name, reader(member), [member](T& self, const Member& value) { self.*member = value; }, doc);
  }

  template <class Member, class Class>
  class_& def_readonly(const char* name, Member Class::* member, const char* doc = nullptr) {
    return def_property_readonly(name, reader(member), doc);
  }

 private:
  template <class Option>
  static Base base() {
    static_assert(!std::is_base_of_v<T, Option>, "jitops cannot let Python override a virtual function");
    if constexpr (std::is_base_of_v<Option, T>) {
      // Cast downwards, so that a virtual base, whose offset varies, does not compile.
      constexpr std::ptrdiff_t kAnywhere = 1 << 20;
      auto* const part = reinterpret_cast<Option*>(kAnywhere);  // NOLINT(*-no-int-to-ptr)
      return {&typeid(Option), kAnywhere - reinterpret_cast<std::ptrdiff_t>(static_cast<T*>(part))};
    } else {
      return {nullptr, 0};
    }
  }

  template <class Function, class Result, class... Parameters>
  static auto constructing(Function make, jitops::ext::Signature<Result, Parameters...> /*signature*/) {
    return [make](const object& self, Parameters... arguments) {
      std::shared_ptr<T> made;
      if constexpr (std::is_same_v<Result, T>) {
        made.reset(new T(make(std::forward<Parameters>(arguments)...)));  // NOLINT(*-make-shared): T need not move
      } else {
        made = std::shared_ptr<T>(make(std::forward<Parameters>(arguments)...));
      }
      if (made == nullptr) throw type_error("pybind11::init(): factory function returned nullptr");
      construct(self, typeid(T), made.get(), jitops::ext::make_owner(made));
    };
  }

  template <class Member, class Class>
  static auto reader(Member Class::* member) {
    return [member](const T& self) -> const Member& { return self.*member; };
  }

  template <class Getter>
  static object getter(Getter get, const char* doc) {
    return cpp_function(jitops::ext::as_function<T>(std::move(get)), return_value_policy::reference_internal, doc);
  }
};

template <class T>
class enum_ : public jitops::ext::BoundClass {
 public:
  template <class... Annotations>
  enum_(const object& scope, const char* name, const Annotations&... annotations)
      : BoundClass(scope, name, typeid(T), !std::is_convertible_v<T, int64_t>,
                   jitops::ext::kIsAmong<arithmetic, Annotations...>),
        scope_(scope) {
    (annotate(annotations), ...);
  }

  enum_& value(const char* name, T enumerator, const char* /*doc*/ = nullptr) {
    add_enumerator(name, static_cast<int64_t>(enumerator));
    return *this;
  }

  enum_& export_values() {
    export_enumerators(scope_);
    return *this;
  }

 private:
  object scope_;
};

}  // namespace pybind11
// NOLINTEND(*-identifier-naming)
