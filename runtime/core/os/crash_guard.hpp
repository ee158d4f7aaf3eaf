// Lets a thread survive a crash in code that it can afford to abandon.
#pragma once

#include <cstdint>

namespace jitops::os {

struct Crash {
  enum class Kind : uint8_t { bad_address, division_by_zero, bad_instruction };

  Kind kind;
  const void* address;  // the bad one
};

// While one lives, a crash of its thread inside run() calls `escape`, which must not return. Any other goes to the
// handler that the process had before. There may be only one at a time.
class CrashGuard {
 public:
  explicit CrashGuard(void (*escape)(const Crash& crash));
  ~CrashGuard();
  CrashGuard(const CrashGuard&) = delete;
  CrashGuard& operator=(const CrashGuard&) = delete;

  template <class Work>
  static void run(const Work& work) {
    arm(true);
    work();
    arm(false);
  }

 private:
  static void arm(bool is_armed);
};

}  // namespace jitops::os
