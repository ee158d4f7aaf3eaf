// Messages on standard error.
#pragma once

#include <atomic>
#include <string>

#include "core/os/process.hpp"
#include "core/settings.hpp"
#include "core/text.hpp"

namespace jitops {

// Shown only with JITOPS_LOG=1.
template <class... Parts>
void log(const Parts&... parts) {
  if (settings().log) os::print_error(concat("jitops: ", parts..., "\n"));
}

template <class... Parts>
void warn(const Parts&... parts) {
  os::print_error(concat("jitops: warning: ", parts..., "\n"));
}

// A warning that a process gives at most once; the log has the repeats.
class WarnOnce {
 public:
  template <class... Parts>
  void operator()(const Parts&... parts) {
    if (given_.exchange(true)) {
      log(parts...);
    } else {
      warn(parts...);
    }
  }

 private:
  std::atomic<bool> given_ = false;
};

}  // namespace jitops
