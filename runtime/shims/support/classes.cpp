// The out-of-line parts of shims/python/instances.h and classes.h.

#include "shims/python/classes.h"

#include <algorithm>

namespace jitops::ext {
namespace {

int64_t as_number(const void* address) { return reinterpret_cast<int64_t>(address); }

Object unless_none(const Object& object) { return pybind11::object(object).is_none() ? Object() : object; }

}  // namespace

std::string bound_type(const std::type_info& type) {
  std::string name = "class " + demangled(type);
  // These three have a meaning in the name of a type.
  std::replace(name.begin(), name.end(), ',', ';');
  std::replace(name.begin(), name.end(), '[', '(');
  std::replace(name.begin(), name.end(), ']', ')');
  // Another file may have another type of this name.
  return name.find("(anonymous namespace)") == std::string::npos ? name : name + "@" + std::to_string(as_number(&type));
}

Object make_owner(std::shared_ptr<const void> owned) {
  static Function make("python.make_owner");
  // It is never destroyed, since Python may have ended by then.
  static const auto* const destroy = new pybind11::cpp_function(
      [](int64_t share) { delete reinterpret_cast<std::shared_ptr<const void>*>(share); });  // NOLINT(*-no-int-to-ptr)
  return make.call<Object>(destroy->held(), as_number(new std::shared_ptr<const void>(std::move(owned))));
}

Object instance_at(Located declared, Located most_derived, Object (*own)(const void*), const void* context) {
  static Function find("python.find_instance");
  static Function make("python.make_instance");
  const std::vector<std::pair<std::string, int64_t>> candidates{
      {bound_type(*most_derived.type), as_number(most_derived.address)},
      {bound_type(*declared.type), as_number(declared.address)}};
  const Object known = unless_none(find.call<Object>(candidates));
  return known.get() != nullptr || own == nullptr ? known : make.call<Object>(candidates, own(context));
}

Object enumerator(const std::type_info& type, int64_t value) {
  static Function make("python.make_enumerator");
  return make.call<Object>(bound_type(type), value);
}

BoundClass::BoundClass(const object& scope, const char* name, const std::type_info& type,
                       std::initializer_list<Base> bases, bool has_dictionary) {
  static Function add("python.add_class");
  std::vector<std::pair<std::string, int64_t>> offsets;
  for (const Base& base : bases) {
    if (base.type != nullptr) offsets.emplace_back(bound_type(*base.type), base.offset);
  }
  object::operator=(object(add.call<Object>(scope, name, bound_type(type), offsets, has_dictionary)));
}

BoundClass::BoundClass(const object& scope, const char* name, const std::type_info& type, bool is_scoped,
                       bool is_arithmetic) {
  static Function add("python.add_enumeration");
  object::operator=(object(add.call<Object>(scope, name, bound_type(type), is_scoped, is_arithmetic)));
}

void BoundClass::add_method(const char* name, const char* kind) const {
  static Function add("python.add_method");
  add.call<void>(held(), name, kind);
}

void BoundClass::add_property(const char* name, const object& getter, const object& setter) const {
  attr(name) = pybind11::detail::builtin("property")(getter, setter);
}

void BoundClass::add_enumerator(const char* name, int64_t value) const {
  static Function add("python.add_enumerator");
  add.call<void>(held(), name, value);
}

void BoundClass::export_enumerators(const object& scope) const {
  for (const auto& [name, value] : attr("__members__").cast<std::map<std::string, object>>()) {
    scope.attr(name.c_str()) = value;
  }
}

void BoundClass::construct(const object& self, const std::type_info& type, const void* address, const Object& owner) {
  static Function fill("python.fill_instance");
  fill.call<void>(self, bound_type(type), as_number(address), owner);
}

}  // namespace jitops::ext
