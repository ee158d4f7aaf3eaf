// The out-of-line parts of shims/core.

#include <cxxabi.h>

#include <memory>
#include <stdexcept>

#include "shims/core/call.h"

c10::Error::Error(std::string message, const std::string& /*backtrace*/, const void* /*caller*/)
    : message_(std::move(message)) {}
c10::Error::Error(SourceLocation /*where*/, std::string message) : message_(std::move(message)) {}
c10::Error::Error(std::string message, jitops::ext::Object cause)
    : message_(std::move(message)), cause_(std::move(cause)) {}
c10::Error::~Error() = default;

namespace jitops::ext {

const jitops_ext_table* import_table() {
  const int state = jitops_lock_python();
  if (jitops_import_module(JITOPS_EXT_TABLE_MODULE) != nullptr) {
    known_table = static_cast<jitops_ext_table*>(
        jitops_import_capsule(JITOPS_EXT_TABLE_MODULE "." JITOPS_EXT_TABLE_ATTRIBUTE, 0));
  }
  jitops_unlock_python(state);
  return known_table;
}

const jitops_ext_table& require_table() {
  if (import_table() == nullptr) throw std::runtime_error("this module needs jitops, which could not be imported");
  return *known_table;
}

void throw_python_error(jitops_ext_object* exception) {
  const Object cause = Object::adopt(exception);
  struct Description {
    std::string type, message;
  } described;
  const auto receive = [](void* context, const jitops_ext_value* pair) noexcept {
    *static_cast<Description*>(context) = {pair->as.items[0].as.text, pair->as.items[1].as.text};
  };
  jitops_ext_value argument{JITOPS_EXT_OBJECT, 0, {}};
  argument.as.object = exception;
  jitops_ext_function* describe = nullptr;
  if (Object::adopt(table().find_function("describe_error", &describe)).get() == nullptr) {
    Object::adopt(table().call_function(describe, &argument, 1, receive, &described));
  }
  if (described.type == "IndexError") throw c10::IndexError(described.message, cause);
  if (described.type == "ValueError") throw c10::ValueError(described.message, cause);
  if (described.type == "TypeError") throw c10::TypeError(described.message, cause);
  if (described.type == "NotImplementedError") throw c10::NotImplementedError(described.message, cause);
  if (described.type == "OutOfMemoryError") throw c10::OutOfMemoryError(described.message, cause);
  if (described.type == "LinAlgError") throw c10::LinAlgError(described.message, cause);
  throw c10::Error(described.message, cause);
}

Items::~Items() {
  delete kept_;
  while (newest_ != nullptr) delete[] std::exchange(newest_, const_cast<Value*>(newest_->as.items));
}

Value* Items::make(size_t count) {
  newest_ = new Value[count + 1]{pointer_value(JITOPS_EXT_LIST, newest_)};
  return newest_ + 1;
}

Value Items::keep(Object object) {
  if (kept_ == nullptr) kept_ = new std::vector<Object>;
  return to_value(kept_->emplace_back(std::move(object)), *this);
}

std::string demangled(const std::type_info& type) {
  const std::unique_ptr<char, void (*)(void*)> text(abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr),
                                                    std::free);
  if (!text) throw c10::Error(std::string("jitops cannot spell the name ") + type.name());
  return text.get();
}

std::string compound_type(const char* name, std::initializer_list<TypeName> items) {
  std::string text = std::string(name) + "[";
  for (const TypeName item : items) text += (text.back() == '[' ? "" : ",") + item();
  return text + "]";
}

std::string integer_type(bool is_signed, size_t bytes) {
  return (is_signed ? "int" : "uint") + std::to_string(8 * bytes);
}

Object Convert<Object>::from(const Value& value) {
  jitops_ext_object* object = nullptr;
  check(table().to_object(&value, &object));
  return Object::adopt(object);
}

jitops_ext_function* Function::handle() {
  jitops_ext_function* function = function_.load(std::memory_order_acquire);
  if (function == nullptr) {
    check(table().find_function(name_, &function));
    function_ = function;
  }
  return function;
}

}  // namespace jitops::ext
