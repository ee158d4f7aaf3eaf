#include "core/settings.hpp"

#include <algorithm>
#include <cmath>

#include "core/error.hpp"
#include "core/os/files.hpp"
#include "core/os/process.hpp"

namespace jitops {
namespace {

bool read_switch(const char* name, bool fallback) {
  const std::string text = os::environment(name);
  const std::string word = lowercase(trim(text));
  if (word.empty()) return fallback;
  if (word == "1" || word == "true" || word == "on" || word == "yes") return true;
  if (word == "0" || word == "false" || word == "off" || word == "no") return false;
  fail(ErrorKind::value, name, " must be 0 or 1, got '", text, "'");
}

// Takes 1073741824, 500M, 1.5 GB or 2GiB. Every unit is a power of 1024.
uint64_t read_bytes(const char* name, uint64_t fallback) {
  const std::string text = os::environment(name);
  const std::string word = lowercase(trim(text));
  if (word.empty()) return fallback;
  const size_t digits = std::min(word.find_first_not_of("0123456789."), word.size());
  const std::optional<double> number = parse_number<double>(std::string_view(word).substr(0, digits));
  const std::string_view unit = trim(std::string_view(word).substr(digits));
  double scale = 1;
  for (const std::string_view prefix : {"", "k", "m", "g", "t"}) {
    if (number && (unit == prefix || unit == concat(prefix, "b") || unit == concat(prefix, "ib"))) {
      return static_cast<uint64_t>(std::min(*number * scale, std::exp2(62)));
    }
    scale *= 1024;
  }
  fail(ErrorKind::value, name, " must be a size such as 500M or 2GiB, got '", text, "'");
}

// Paths are made absolute at once, so that a later change of directory does not move them.
std::string read_path(const char* name) {
  const std::string path = os::environment(name);
  return path.empty() ? path : os::absolute_path(path);
}

Settings read_settings() {
  Settings result;
  result.arch = trim(os::environment("JITOPS_ARCH"));
  const std::string folders = os::environment("JITOPS_CACHE_DIR");
  for (const std::string_view folder : split(folders, ":")) {
    result.cache_folders.push_back(os::absolute_path(std::string(folder)));
  }
  result.cache_limit = read_bytes("JITOPS_CACHE_LIMIT", result.cache_limit);
  result.compile = read_switch("JITOPS_COMPILE", result.compile);
  result.specialize = read_switch("JITOPS_SPECIALIZE", result.specialize);
  result.record = read_path("JITOPS_RECORD");
  result.nvrtc = os::environment("JITOPS_NVRTC");
  result.log = read_switch("JITOPS_LOG", result.log);
  result.debug = read_switch("JITOPS_DEBUG", result.debug);
  return result;
}

}  // namespace

const Settings& settings() {
  // Never destroyed, like all global state here: other threads may outlive main().
  static const Settings& once = *new Settings(read_settings());
  return once;
}

}  // namespace jitops
