// The out-of-line parts of shims/torch/logging.h.

#include "shims/torch/logging.h"

#include <strings.h>

#include <cstdlib>

int FLAGS_caffe2_log_level = c10::GLOG_WARNING;  // NOLINT(*-identifier-naming): the name is torch's

// It runs before the module's own static constructors, which may log or set the level. torch has already complained of
// a value that it cannot read.
[[gnu::constructor(101)]] void c10::initLogging() {
  const char* const wanted = std::getenv("TORCH_CPP_LOG_LEVEL");  // NOLINT(*-mt-unsafe)
  if (wanted == nullptr) return;
  constexpr const char* kNames[] = {"INFO", "WARNING", "ERROR", "FATAL"};
  for (int level = GLOG_INFO; level <= GLOG_FATAL; ++level) {
    const bool is_number = wanted[0] == '0' + level && wanted[1] == '\0';
    if (is_number || strcasecmp(wanted, kNames[level]) == 0) FLAGS_caffe2_log_level = level;
  }
}
