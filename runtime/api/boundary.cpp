#include "api/boundary.hpp"

#include <new>

#include "core/error.hpp"

namespace jitops::api {
namespace {

thread_local std::string last_error;

jitops_status remember(jitops_status status, std::string_view subject, const char* message) noexcept {
  try {
    last_error = subject.empty() ? message : concat(subject, ": ", message);
  } catch (const std::bad_alloc&) {
    last_error.clear();
  }
  return status;
}

jitops_status status_of(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::value: return JITOPS_VALUE_ERROR;
    case ErrorKind::type: return JITOPS_TYPE_ERROR;
    case ErrorKind::compile: return JITOPS_COMPILE_ERROR;
    case ErrorKind::unavailable: return JITOPS_UNAVAILABLE_ERROR;
    case ErrorKind::device: return JITOPS_DEVICE_ERROR;
    case ErrorKind::memory: return JITOPS_MEMORY_ERROR;
    case ErrorKind::index: return JITOPS_INDEX_ERROR;
    case ErrorKind::nondeterministic: return JITOPS_NONDETERMINISTIC_ERROR;
  }
  return JITOPS_INTERNAL_ERROR;
}

}  // namespace

jitops_status report_current_exception(std::string_view subject) noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return remember(status_of(error.kind()), subject, error.what());
  } catch (const std::bad_alloc&) {
    return remember(JITOPS_MEMORY_ERROR, subject, "out of host memory");
  } catch (const std::exception& error) {
    return remember(JITOPS_INTERNAL_ERROR, subject, error.what());
  } catch (...) {
    return remember(JITOPS_INTERNAL_ERROR, subject, "a callback threw an exception");
  }
}

const char* reply(const Json& json) { return reply_text(json.text()); }

const char* reply_text(std::string text) {
  thread_local std::string kept;
  kept = std::move(text);
  return kept.c_str();
}

}  // namespace jitops::api

const char* jitops_last_error() { return jitops::api::last_error.c_str(); }

const char* jitops_version() { return JITOPS_VERSION; }
