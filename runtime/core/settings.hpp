// The JITOPS_* environment variables, read once, at first use.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace jitops {

struct Settings {
  std::string arch;
  std::vector<std::string> cache_folders;  // empty for the default folder
  uint64_t cache_limit = uint64_t{1} << 30;
  bool compile = true;
  bool specialize = true;
  std::string record;
  std::string nvrtc;
  bool log = false;
  bool debug = false;
};

// Throws a value error that names a malformed variable.
const Settings& settings();

}  // namespace jitops
