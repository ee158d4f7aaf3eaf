// LOG and CHECK, in glog's style. Where torch ends the process, these raise.
#pragma once

#include "shims/torch/checks.h"

// NOLINTBEGIN(*-identifier-naming): the names are torch's
// Less severe messages are hidden. Each module has its own.
extern int FLAGS_caffe2_log_level;

namespace c10 {

inline constexpr int GLOG_INFO = 0, GLOG_WARNING = 1, GLOG_ERROR = 2, GLOG_FATAL = 3;

// Takes the level from TORCH_CPP_LOG_LEVEL, if that is set.
void initLogging();
inline void ShowLogInfoToStderr() { FLAGS_caffe2_log_level = GLOG_INFO; }

}  // namespace c10
// NOLINTEND(*-identifier-naming)

namespace jitops::ext {

enum class Severity : uint8_t { kINFO, kWARNING, kERROR, kFATAL };

template <Severity kSeverity>
class LogLine {
 public:
  [[gnu::noinline]] LogLine(const char* file, int line) { stream_ << '[' << file << ':' << line << "] "; }
  std::ostream& stream() { return stream_; }

  // NOLINTNEXTLINE(bugprone-exception-escape, *-unsafe-to-allow-exceptions): the message is complete only now
  [[gnu::noinline]] ~LogLine() noexcept(false) {
    if (kSeverity == Severity::kFATAL && std::uncaught_exceptions() == 0) throw c10::Error(stream_.str());
    if (static_cast<int>(kSeverity) >= FLAGS_caffe2_log_level) std::cerr << stream_.str() << '\n';
  }

 private:
  std::ostringstream stream_;
};

// Its operator binds more loosely than <<, and gives both arms of ?: the type void.
struct EndOfLine {
  void operator&(const std::ostream& /*stream*/) const {}
};

template <class T>
T&& require_not_null(const char* text, T&& pointer) {
  if (pointer == nullptr) throw_error({"Check failed: '", text, "' must be non NULL"});
  return std::forward<T>(pointer);
}

}  // namespace jitops::ext

// NOLINTBEGIN(*-macro-parentheses)
#define JITOPS_LOG(severity) ::jitops::ext::LogLine<::jitops::ext::Severity::severity>(__FILE__, __LINE__).stream()
#define JITOPS_LOG_IF(severity, condition) !(condition) ? (void)0 : ::jitops::ext::EndOfLine() & JITOPS_LOG(severity)
#define JITOPS_CHECK_OP(a, op, b) \
  JITOPS_LOG_IF(kFATAL, !((a)op(b))) << "Check failed: " #a " " #op " " #b " (" << (a) << " vs. " << (b) << ") "

#define LOG(severity) JITOPS_LOG(k##severity)
#define LOG_IF(severity, condition) JITOPS_LOG_IF(k##severity, condition)
#define DLOG(severity) JITOPS_LOG_IF(k##severity, false)
#define VLOG(level) JITOPS_LOG_IF(kINFO, VLOG_IS_ON(level))
#define VLOG_IF(level, condition) JITOPS_LOG_IF(kINFO, VLOG_IS_ON(level) && (condition))
#define VLOG_IS_ON(level) (-(level) >= ::FLAGS_caffe2_log_level)
#define CHECK(condition) JITOPS_LOG_IF(kFATAL, !(condition)) << "Check failed: " #condition " "
#define DCHECK(condition) CHECK(condition)
// NOLINTEND(*-macro-parentheses)

#define CHECK_EQ(a, b) JITOPS_CHECK_OP(a, ==, b)
#define CHECK_NE(a, b) JITOPS_CHECK_OP(a, !=, b)
#define CHECK_LT(a, b) JITOPS_CHECK_OP(a, <, b)
#define CHECK_LE(a, b) JITOPS_CHECK_OP(a, <=, b)
#define CHECK_GT(a, b) JITOPS_CHECK_OP(a, >, b)
#define CHECK_GE(a, b) JITOPS_CHECK_OP(a, >=, b)
#define CHECK_NOTNULL(pointer) ::jitops::ext::require_not_null(#pointer, (pointer))
#define DCHECK_EQ(a, b) JITOPS_CHECK_OP(a, ==, b)
#define DCHECK_NE(a, b) JITOPS_CHECK_OP(a, !=, b)
#define DCHECK_LT(a, b) JITOPS_CHECK_OP(a, <, b)
#define DCHECK_LE(a, b) JITOPS_CHECK_OP(a, <=, b)
#define DCHECK_GT(a, b) JITOPS_CHECK_OP(a, >, b)
#define DCHECK_GE(a, b) JITOPS_CHECK_OP(a, >=, b)
#define DCHECK_NOTNULL(pointer) ::jitops::ext::require_not_null(#pointer, (pointer))
#define TORCH_CHECK_EQ(a, b) JITOPS_CHECK_OP(a, ==, b)
#define TORCH_CHECK_NE(a, b) JITOPS_CHECK_OP(a, !=, b)
#define TORCH_CHECK_LT(a, b) JITOPS_CHECK_OP(a, <, b)
#define TORCH_CHECK_LE(a, b) JITOPS_CHECK_OP(a, <=, b)
#define TORCH_CHECK_GT(a, b) JITOPS_CHECK_OP(a, >, b)
#define TORCH_CHECK_GE(a, b) JITOPS_CHECK_OP(a, >=, b)
#define TORCH_CHECK_NOTNULL(pointer) ::jitops::ext::require_not_null(#pointer, (pointer))
#define TORCH_DCHECK_EQ(a, b) JITOPS_CHECK_OP(a, ==, b)
#define TORCH_DCHECK_NE(a, b) JITOPS_CHECK_OP(a, !=, b)
#define TORCH_DCHECK_LT(a, b) JITOPS_CHECK_OP(a, <, b)
#define TORCH_DCHECK_LE(a, b) JITOPS_CHECK_OP(a, <=, b)
#define TORCH_DCHECK_GT(a, b) JITOPS_CHECK_OP(a, >, b)
#define TORCH_DCHECK_GE(a, b) JITOPS_CHECK_OP(a, >=, b)
#define TORCH_DCHECK_NOTNULL(pointer) ::jitops::ext::require_not_null(#pointer, (pointer))
