#include "surroundings.hpp"

#include <map>

#include "core/log.hpp"
#include "core/os/files.hpp"
#include "jit/sources.hpp"

namespace jitops {
namespace {

std::map<std::string, std::string> files;

}  // namespace

void fuzz::set_files(std::span<const uint8_t> input) {
  std::string_view rest(reinterpret_cast<const char*>(input.data()), input.size());
  for (const char* path : {kMainFile, kLastFile, "/project/a.h", "/project/include/b.h"}) {
    files[path] = take_until(rest, '\f');
  }
}

std::optional<std::string> os::resolved_path(const std::string& path) {
  std::string resolved;
  for (const std::string_view part : split(path, "/")) {
    if (part == "..") {
      resolved.resize(resolved.empty() ? 0 : resolved.rfind('/'));
    } else if (part != ".") {
      resolved += concat("/", part);
    }
  }
  if (resolved != fuzz::kFolder && resolved != fuzz::kIncludeFolder && !files.contains(resolved)) return std::nullopt;
  return resolved;
}

std::optional<os::FileStatus> os::status(const std::string& path) {
  const std::optional<std::string> resolved = resolved_path(path);
  if (!resolved) return std::nullopt;
  return FileStatus{.is_folder = !files.contains(*resolved)};
}

std::optional<std::string> os::read_file(const std::string& path, uint64_t limit) {
  const auto found = files.find(resolved_path(path).value_or(""));
  if (found == files.end()) return std::nullopt;
  return found->second.substr(0, limit);
}

std::string os::absolute_path(const std::string& path) { return path; }
std::string os::parent_folder(const std::string& path) { return path.substr(0, path.rfind('/')); }
void os::print_error(std::string_view /*text*/) {}

// Defining the real shims' macros would take most of each run.
std::span<const SourceFile> embedded_sources() {
  static constexpr SourceFile kFiles[]{
      {"shims/predefined.cuh", "#pragma once\n#define __CUDACC__ 1\n"},
      {"shims/macros.h", ""},
      {"shims/limits.h", ""},
      {"shims/assert.cuh", "#undef assert\n#ifndef NDEBUG\n#define assert(...) check(#__VA_ARGS__)\n#endif\n"},
      {"authoring/cxx20.cuh", ""},
  };
  return kFiles;
}

const Settings& settings() {
  static const Settings defaults{};
  return defaults;
}

}  // namespace jitops
