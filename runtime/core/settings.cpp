#include "core/settings.hpp"

#include <algorithm>
#include <cmath>

#include "core/error.hpp"
#include "core/os/files.hpp"
#include "core/os/process.hpp"

namespace jitops {
namespace {

// No shell reads the values in a Dockerfile, a .env file or a systemd unit, so quotes and line ends stay in them.
std::string_view unquoted(std::string_view text) {
  text = trim(text);
  const bool starts_with_quote = text.starts_with('"') || text.starts_with('\'');
  if (starts_with_quote && text.find(text.front(), 1) == text.size() - 1) return trim(text.substr(1, text.size() - 2));
  return text;
}

std::string read_text(const char* name) { return std::string(unquoted(os::environment(name))); }

// For the same reason, the home folder may still be written ~ or $HOME.
std::string with_home(const char* name, std::string_view path) {
  const std::string_view first = path.substr(0, path.find('/'));
  if (first.empty() || std::string_view("~$\"'").find(first.front()) == std::string_view::npos)
    return std::string(path);
  const std::string home = os::environment("HOME");
  if (home.empty() || (first != "~" && first != "$HOME" && first != "${HOME}")) {
    fail(ErrorKind::value, name, " starts with ", first, ", which no shell has expanded; write the path in full");
  }
  return concat(home, path.substr(first.size()));
}

bool read_switch(const char* name, bool fallback) {
  const std::string text = read_text(name);
  const std::string word = lowercase(text);
  if (word.empty()) return fallback;
  if (word == "1" || word == "true" || word == "on" || word == "yes") return true;
  if (word == "0" || word == "false" || word == "off" || word == "no") return false;
  fail(ErrorKind::value, name, " must be 0 or 1, got '", text, "'");
}

// Takes 1073741824, 500M, 1.5 GB or 2GiB. Every unit is a power of 1024.
uint64_t read_bytes(const char* name, uint64_t fallback) {
  const std::string text = read_text(name);
  const std::string word = lowercase(text);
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
std::string full_path(const char* name, std::string_view path) {
  return path.empty() ? "" : os::absolute_path(with_home(name, path));
}

Settings read_settings() {
  Settings result;
  result.arch = trim(os::environment("JITOPS_ARCH"));
  const std::string folders = read_text("JITOPS_CACHE_DIR");
  for (const std::string_view piece : split(folders, ":")) {
    const std::string_view folder = unquoted(piece);
    if (!folder.empty()) result.cache_folders.push_back(full_path("JITOPS_CACHE_DIR", folder));
  }
  result.cache_limit = read_bytes("JITOPS_CACHE_LIMIT", result.cache_limit);
  result.compile = read_switch("JITOPS_COMPILE", result.compile);
  result.specialize = read_switch("JITOPS_SPECIALIZE", result.specialize);
  result.record = full_path("JITOPS_RECORD", read_text("JITOPS_RECORD"));
  result.nvrtc = with_home("JITOPS_NVRTC", read_text("JITOPS_NVRTC"));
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
