#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

#include "core/text.hpp"

namespace jitops {

// Each kind is one status of the C API.
enum class ErrorKind : uint8_t {
  value,             // a wrong shape, device, size or setting
  type,              // a wrong dtype, or a wrong kind of argument
  compile,           // the compiler refused a kernel
  unavailable,       // no driver, GPU or compiler can serve the call
  device,            // the driver or the emulator reported a failure
  memory,            // an allocation failed
  index,             // a checked accessor went out of bounds
  nondeterministic,  // the call would add atomically, and the caller forbade that
};

class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  [[nodiscard]] ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

template <class... Parts>
[[noreturn]] void fail(ErrorKind kind, const Parts&... parts) {
  throw Error(kind, concat(parts...));
}

}  // namespace jitops
