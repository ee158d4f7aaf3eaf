#pragma once

namespace jitops::os {

// While one of these lives, fork() and exit() in other threads wait.
//
// A child forked in mid-compile inherits locks that nobody will release, and exit() destroys the
// compiler's globals under its feet. So every slow path, and every lock, sits inside one. They nest.
class Uninterrupted {
 public:
  Uninterrupted();
  ~Uninterrupted();
  Uninterrupted(const Uninterrupted&) = delete;
  Uninterrupted& operator=(const Uninterrupted&) = delete;

  // Whether this thread has one.
  static bool is_held();

  // Whether exit() is waiting.
  static bool delays_exit();

  // Exit handlers run newest first, so call this once a library has registered its own.
  static void precede_exit_handlers();
};

}  // namespace jitops::os
