// What the fuzzers have in place of the rest of the runtime. Files are a table, so no #include can reach the disk.
#pragma once

#include <cstdint>
#include <span>

#include "core/error.hpp"

namespace jitops::fuzz {

inline constexpr const char* kFolder = "/project";
inline constexpr const char* kIncludeFolder = "/project/include";
inline constexpr const char* kMainFile = "/project/main.cu";
inline constexpr const char* kLastFile = "/project/last.h";

// Form feeds divide the input into main.cu, last.h, a.h and include/b.h. Those that it does not reach are empty.
void set_files(std::span<const uint8_t> input);

// An Error is the right answer to bad input. Any other exception ends the process, and so is a finding.
template <class Action>
void unless_refused(const Action& action) {
  try {
    action();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
  }
}

}  // namespace jitops::fuzz
