// The out-of-line parts of shims/python.

#include <chrono>
#include <stdexcept>
#include <thread>

#include "shims/python/module.h"

// NOLINTBEGIN(*-identifier-naming): the names are pybind11's
namespace pybind11 {

using jitops::ext::Function;
using jitops::ext::Object;

// Before 3.14, an exiting interpreter ends a daemon thread here by unwinding it, which would abort the process.
gil_scoped_release::~gil_scoped_release() {
  try {
    jitops_return_to_python(thread_);
  } catch (...) {
    while (true) std::this_thread::sleep_for(std::chrono::hours(1));
  }
}

object::Call::Call() = default;
object::Call::~Call() = default;

void object::Call::add(const char* name, const object& value) {
  (name != nullptr ? named_[name] : placed_.emplace_back()) = value.held_;
}

object object::Call::apply(const object& function) const {
  static Function call("python.call");
  return object(call.call<Object>(function.held_, placed_, named_));
}

bool object::is_none() const { return is(none()); }
accessor object::attr(const char* name) const { return {*this, from(name), false}; }

object getattr(const object& owner, const char* name) {
  static Function get("python.get_attribute");
  return object(get.call<Object>(owner.held(), name));
}

object detail::import(const char* name) {
  static Function import("python.import");
  return object(import.call<Object>(name));
}

object detail::builtin(const char* name) { return getattr(import("builtins"), name); }

object accessor::get() const {
  return is_item_ ? getattr(owner_, "__getitem__")(key_) : detail::builtin("getattr")(owner_, key_);
}

// NOLINTNEXTLINE(*-unconventional-assign-operator)
void accessor::operator=(const accessor& other) const { *this = other.get(); }

none::none() : object(from(nullptr)) {}
size_t len(const object& sized) { return detail::builtin("len")(sized).cast<size_t>(); }
bool hasattr(const object& owner, const char* name) { return detail::builtin("hasattr")(owner, name).cast<bool>(); }

module_ cpp_function::new_scope() { return detail::import("types").attr("ModuleType")("jitops"); }

module_ module_::def_submodule(const char* name, const char* doc) const {
  static Function add("python.add_submodule");
  return object(add.call<Object>(held(), name, doc));
}

}  // namespace pybind11
// NOLINTEND(*-identifier-naming)

namespace jitops::ext {

void run_guarded(jitops_ext_call* call, Body body, void* closure, const Value* arguments) {
  const auto fail = [&](const char* type, const std::exception& error) {
    table().fail(call, type, error.what(), nullptr);
  };
  try {
    std::optional<pybind11::gil_scoped_release> released;
    if (uses_threads) released.emplace();
    body(closure, arguments, call);
  } catch (const c10::Error& error) {
    table().fail(call, error.python_type(), error.what(), error.cause().get());
  } catch (const std::bad_alloc& error) {
    fail("MemoryError", error);
  } catch (const std::out_of_range& error) {
    fail("IndexError", error);
  } catch (const std::overflow_error& error) {
    fail("OverflowError", error);
  } catch (const std::exception& error) {
    const bool is_bad_value = dynamic_cast<const std::invalid_argument*>(&error) != nullptr ||
                              dynamic_cast<const std::domain_error*>(&error) != nullptr ||
                              dynamic_cast<const std::length_error*>(&error) != nullptr ||
                              dynamic_cast<const std::range_error*>(&error) != nullptr;
    fail(is_bad_value ? "ValueError" : "RuntimeError", error);
  } catch (...) {
    table().fail(call, "RuntimeError", "Caught an unknown exception!", nullptr);
  }
}

Definition::Definition() = default;
Definition::~Definition() = default;

void Definition::add(const pybind11::arg& named) { parameters_.push_back({named.name, nullptr, nullptr}); }
void Definition::add(const pybind11::arg_v& named) {
  parameters_.push_back({named.name, nullptr, named.value.held().get()});
}
void Definition::add(pybind11::kw_only /*mark*/) { positional_count_ = parameters_.size(); }

void Definition::add(pybind11::pos_only /*mark*/) {
  for (jitops_ext_parameter& each : parameters_) each.name = nullptr;
}

void Definition::define(const Object& scope, const char* name, std::initializer_list<TypeName> types, Body body,
                        void* function) {
  struct Closure {
    Body body;
    void* function;
  };
  std::vector<std::string> names;
  for (const TypeName type : types) names.push_back(type());
  const size_t count = names.size() - 1;
  if (!parameters_.empty() && parameters_.size() != count) {
    throw c10::Error(std::string(name) + ": the number of py::arg annotations differs from that of its parameters");
  }
  parameters_.resize(count);
  for (size_t index = 0; index < count; ++index) parameters_[index].type = names[index + 1].c_str();
  const auto run = [](void* closure, const Value* arguments, jitops_ext_call* call) {
    run_guarded(call, static_cast<Closure*>(closure)->body, static_cast<Closure*>(closure)->function, arguments);
  };
  const jitops_ext_binding binding{sizeof binding,     name,  doc_,
                                   parameters_.data(), count, std::min(positional_count_, count),
                                   names[0].c_str(),   run,   new Closure{body, function}};
  check(table().define(scope.get(), &binding));
}

void* initialise(const char* name, void (*fill)(pybind11::module_&)) {
  static thread_local void (*pending)(pybind11::module_&);  // the table's callback takes no context
  const auto enter = [](jitops_ext_object* module, jitops_ext_call* call) {
    const auto body = [](void* handle, const Value* /*arguments*/, jitops_ext_call* own) {
      pybind11::module_ wrapped(pybind11::object(Object::borrow(static_cast<jitops_ext_object*>(handle))));
      pending(wrapped);
      finish(own, nullptr);
    };
    run_guarded(call, body, module, nullptr);
  };
  const jitops_ext_table* found = import_table();
  pending = fill;
  return found != nullptr ? found->create_module(name, enter) : nullptr;
}

}  // namespace jitops::ext
