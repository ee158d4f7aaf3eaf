// Where a thread is in its code, and the lines of source that this stands for.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "core/os/library.hpp"

namespace jitops::os {

struct CallStack {
  std::array<uintptr_t, 16> code{};  // an address within each frame's instruction, innermost first; then zeros

  // It allocates nothing, so a signal handler may call it.
  void capture();
};

// "file:line" for each of the frames that lie in the library, inlined ones too, innermost first. This runs addr2line,
// and gives nothing without that or without the library's debug information.
std::vector<std::string> source_lines(const Library& library, const CallStack& stack);

std::string address_text(uintptr_t address);

}  // namespace jitops::os
