// Finds what NVIDIA's wheels and toolkits have put on this machine.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "jit/program.hpp"

namespace jitops {

// Adds a folder that may hold pip's `nvidia` package or a `lib` folder, such as an entry of sys.path.
void add_search_root(const std::string& folder);

// Those, and the usual places of a toolkit, most likely first.
std::vector<std::string> search_roots();

struct NvrtcPlace {
  std::string path;
  int major;
};

// The folders of the headers of NVIDIA's that a program includes: those that go with an NVRTC, or with none for the
// emulator. They are no part of its identity. Throws an `unavailable` error that names the packages to install.
std::vector<std::string> nvidia_include_folders(const Program& program, const std::optional<NvrtcPlace>& nvrtc);

}  // namespace jitops
