// Where exceptions end and statuses begin.
#pragma once

#include <string_view>

#include "core/json.hpp"
#include "dispatch/operator.hpp"
#include "jitops/jitops.h"

namespace jitops::api {

// Call inside a catch block. The message starts with `subject`, if there is one.
jitops_status report_current_exception(std::string_view subject) noexcept;

template <class Body>
jitops_status guarded(std::string_view subject, const Body& body) noexcept {
  try {
    body();
    return JITOPS_OK;
  } catch (...) {
    return report_current_exception(subject);
  }
}

// Keeps the text until this thread's next reply.
const char* reply(const Json& json);
const char* reply_text(std::string text);

inline const jitops_op* handle_of(const Operator* op) { return reinterpret_cast<const jitops_op*>(op); }
inline const Operator& operator_of(const jitops_op* op) { return *reinterpret_cast<const Operator*>(op); }

}  // namespace jitops::api
