// c10's exceptions, and Python's errors while they cross C++.
#pragma once

#include <exception>
#include <string>

#include "shims/core/object.h"

// NOLINTBEGIN(*-identifier-naming): the names are torch's
namespace c10 {

struct SourceLocation {
  const char* function;
  const char* file;
  uint32_t line;
};

class Error : public std::exception {
 public:
  explicit Error(std::string message, const std::string& /*backtrace*/ = {}, const void* /*caller*/ = nullptr)
      : message_(std::move(message)) {}
  Error(SourceLocation /*where*/, std::string message) : message_(std::move(message)) {}
  Error(std::string message, jitops::ext::Object cause) : message_(std::move(message)), cause_(std::move(cause)) {}

  [[nodiscard]] const char* what() const noexcept override { return message_.c_str(); }
  [[nodiscard]] const char* what_without_backtrace() const noexcept { return what(); }
  [[nodiscard]] const std::string& msg() const { return message_; }

  // What Python sees: the exception that torch raised, if this began as one, or else a new one of this type.
  [[nodiscard]] const jitops::ext::Object& cause() const { return cause_; }
  [[nodiscard]] virtual const char* python_type() const { return "RuntimeError"; }

 private:
  std::string message_;
  jitops::ext::Object cause_;
};

#define JITOPS_DECLARE_ERROR(Name)                                            \
  struct Name : Error {                                                       \
    using Error::Error;                                                       \
    [[nodiscard]] const char* python_type() const override { return #Name; } \
  };
JITOPS_DECLARE_ERROR(IndexError)
JITOPS_DECLARE_ERROR(ValueError)
JITOPS_DECLARE_ERROR(TypeError)
JITOPS_DECLARE_ERROR(NotImplementedError)
JITOPS_DECLARE_ERROR(OutOfMemoryError)
JITOPS_DECLARE_ERROR(LinAlgError)
#undef JITOPS_DECLARE_ERROR

}  // namespace c10
// NOLINTEND(*-identifier-naming)

namespace jitops::ext {

// Takes over an exception that the table returned, and throws it as the error that torch's C++ would have thrown.
[[noreturn, gnu::noinline]] inline void throw_python_error(jitops_ext_object* exception) {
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

inline void check(jitops_ext_object* exception) {
  if (exception != nullptr) throw_python_error(exception);
}

}  // namespace jitops::ext
