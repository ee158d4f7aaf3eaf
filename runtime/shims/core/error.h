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
  explicit Error(std::string message, const std::string& backtrace = {}, const void* caller = nullptr);
  Error(SourceLocation where, std::string message);
  Error(std::string message, jitops::ext::Object cause);
  Error(const Error&) = default;
  Error& operator=(const Error&) = default;
  ~Error() override;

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

#define JITOPS_DECLARE_ERROR(Name)                                           \
  struct Name : Error {                                                      \
    using Error::Error;                                                      \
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
[[noreturn]] void throw_python_error(jitops_ext_object* exception);

inline void check(jitops_ext_object* exception) {
  if (exception != nullptr) throw_python_error(exception);
}

}  // namespace jitops::ext
