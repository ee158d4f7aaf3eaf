#pragma once

#include <chrono>
#include <cstdint>

namespace jitops {

class Stopwatch {
 public:
  [[nodiscard]] int64_t milliseconds() const {
    return std::chrono::round<std::chrono::milliseconds>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace jitops
