// Objects of the classes and enumerations that a module binds, on their way between C++ and Python.
#pragma once

#include <memory>
#include <typeinfo>

#include "shims/python/objects.h"

// NOLINTBEGIN(*-identifier-naming): the names are pybind11's
namespace pybind11 {

// These matter only for a pointer or a reference to a bound class.
enum class return_value_policy : uint8_t {
  automatic,
  automatic_reference,
  take_ownership,
  copy,
  move,
  reference,
  reference_internal,
};

}  // namespace pybind11
// NOLINTEND(*-identifier-naming)

namespace jitops::ext {

// Such as "class ops::Box". As in pybind11, two modules mean the same class by the same name.
std::string bound_type(const std::type_info& type);

// A Python object that destroys its share of `owned` when it is collected.
Object make_owner(std::shared_ptr<const void> owned);

struct Located {
  const std::type_info* type;
  const void* address;  // or an enumerator's value
};

// The instance that stands for the object. One is made, if there is none, and holds what `own` returns.
Object instance_at(Located declared, Located most_derived, Object (*own)(const void*), const void* context);

template <class T>
Object instance_of(const T* object, Object (*own)(const void*), const void* context) {
  if (object == nullptr) return {};
  if constexpr (std::is_polymorphic_v<T>) {
    return instance_at({&typeid(T), object}, {&typeid(*object), dynamic_cast<const void*>(object)}, own, context);
  } else {
    return instance_at({&typeid(T), object}, {&typeid(T), object}, own, context);
  }
}

template <class T>
Object adopt_instance(const T* object) {
  const auto own = [](const void* same) {
    return make_owner(std::shared_ptr<T>(const_cast<T*>(static_cast<const T*>(same))));
  };
  return instance_of(object, own, object);
}

// `parent` may be null.
template <class T>
Object borrow_instance(const T* object, jitops_ext_object* parent) {
  const auto own = [](const void* same) {
    return Object::borrow(const_cast<jitops_ext_object*>(static_cast<const jitops_ext_object*>(same)));
  };
  return instance_of(object, own, parent);
}

// pybind11 or torch would convert these, so one that the shims cannot convert must not pass for a bound class.
template <class T>
constexpr bool is_librarys() {
  const std::string_view name = __PRETTY_FUNCTION__;
  const std::string_view type = name.substr(name.find("T = ") + 4);
  return type.substr(0, 5) == "std::" || type.substr(0, 4) == "at::" || type.substr(0, 5) == "c10::";
}

template <class T>
struct ConvertBound<T, std::enable_if_t<std::is_class_v<T> && !is_librarys<T>()>> {
  using Bound = T;

  static std::string type() { return bound_type(typeid(T)); }
  static T& from(const Value& value) { return *reinterpret_cast<T*>(value.count); }  // NOLINT(*-no-int-to-ptr)
  static Value to(const T& object, Items& items) {
    if constexpr (std::is_copy_constructible_v<T>) {
      return items.keep(adopt_instance(new T(object)));
    } else {
      return items.keep(adopt_instance(new T(std::move(const_cast<T&>(object)))));
    }
  }
};

Object enumerator(const std::type_info& type, int64_t value);

template <class T>
struct ConvertBound<T, std::enable_if_t<std::is_enum_v<T>>> {
  static std::string type() { return bound_type(typeid(T)); }
  static T from(const Value& value) { return static_cast<T>(value.count); }
  static Value to(T given, Items& items) { return items.keep(enumerator(typeid(T), static_cast<int64_t>(given))); }
};

template <class T>
struct ConvertBound<T*, std::void_t<typename ConvertOf<T>::Bound>> {
  static std::string type() { return compound_type("optional", {ConvertOf<T>::type}); }
  static T* from(const Value& value) { return value.kind == JITOPS_EXT_NONE ? nullptr : &ConvertOf<T>::from(value); }
  static Value to(T* object, Items& items) { return items.keep(borrow_instance(object, nullptr)); }
};

template <class T>
struct Convert<std::shared_ptr<T>> : Convert<T*> {
  static std::shared_ptr<T> from(const Value& value) {
    if (value.kind == JITOPS_EXT_NONE) return nullptr;
    return {std::make_shared<Object>(Object::borrow(value.as.object)), Convert<T*>::from(value)};
  }
  static Value to(const std::shared_ptr<T>& object, Items& items) {
    const auto own = [](const void* same) { return make_owner(*static_cast<const std::shared_ptr<T>*>(same)); };
    return items.keep(instance_of(object.get(), own, &object));
  }
};

template <class T>
struct Convert<std::unique_ptr<T>> {
  static std::string type() { return Convert<T*>::type(); }
  static Value to(const std::unique_ptr<T>& object, Items& items) {
    return items.keep(adopt_instance(const_cast<std::unique_ptr<T>&>(object).release()));
  }
};

// Whether a result is a pointer or a reference to a bound class.
template <class Result, class = void>
inline constexpr bool kRefersToInstance = false;
template <class T>
inline constexpr bool kRefersToInstance<T*, std::enable_if_t<std::is_class_v<T>>> = kRefersToInstance<T&>;
template <class T>
inline constexpr bool kRefersToInstance<T&, std::void_t<typename ConvertOf<T>::Bound>> = true;

template <class T>
Object refer_to_instance(T* object, pybind11::return_value_policy policy, const Value* arguments) {
  using Policy = pybind11::return_value_policy;
  switch (policy) {
    case Policy::automatic:
    case Policy::take_ownership: return adopt_instance(object);
    case Policy::automatic_reference:
    case Policy::reference: return borrow_instance(object, nullptr);
    case Policy::reference_internal:
      return borrow_instance(object, arguments[0].kind == JITOPS_EXT_OBJECT ? arguments[0].as.object : nullptr);
    default: break;
  }
  if (object == nullptr) return {};
  if constexpr (std::is_move_constructible_v<T>) {
    if (policy == Policy::move) return adopt_instance(new T(std::move(*object)));
  }
  if constexpr (std::is_copy_constructible_v<T>) return adopt_instance(new T(*object));
  throw c10::Error("cannot return a copy of " + bound_type(typeid(T)) + ", which has no copy constructor");
}

template <class T>
Object refer_to_instance(T& object, pybind11::return_value_policy policy, const Value* arguments) {
  using Policy = pybind11::return_value_policy;
  if (Object known = instance_of(&object, nullptr, nullptr); known.get() != nullptr) return known;
  const bool copies = policy == Policy::automatic || policy == Policy::automatic_reference;
  return refer_to_instance(&object, copies ? Policy::copy : policy, arguments);
}

}  // namespace jitops::ext
