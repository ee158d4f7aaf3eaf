#include "jit/host_compiler.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/os/files.hpp"
#include "core/os/process.hpp"
#include "jit/disk_cache.hpp"
#include "jit/nvidia_search.hpp"

namespace jitops {
namespace {

bool is_on_path(std::string_view program) {
  const std::string path = os::environment("PATH");
  const std::string folders = path.empty() ? "/bin:/usr/bin" : path;
  return std::ranges::any_of(split(folders, ":"), [&](std::string_view folder) {
    return os::status(concat(folder.empty() ? "." : folder, "/", program)).has_value();
  });
}

}  // namespace

std::vector<std::string> host_compiler() {
  const std::string chosen(trim(os::environment("CXX")));
  std::optional<std::vector<std::string>> words = os::shell_words(chosen);
  if (!words) fail(ErrorKind::value, "CXX must be a command and its options, with matching quotes; got ", chosen);
  if (words->empty()) {
    if (!is_on_path("c++")) words = packaged_compiler();
    if (words->empty()) words->emplace_back("c++");
  } else if (words->front() == "ziglang") {
    std::vector<std::string> command = packaged_compiler();
    if (command.empty()) fail(ErrorKind::value, "CXX names ziglang, which needs `pip install 'jitops[compiler]'`");
    command.insert(command.end(), words->begin() + 1, words->end());
    return command;
  }
  return *words;
}

std::vector<std::string> packaged_compiler() {
  for (const std::string& root : search_roots()) {
    if (const std::optional<std::string> zig = os::resolved_path(root + "/ziglang/zig"); zig && !root.empty()) {
      return {*zig, "c++", "-target", concat(kHostProcessor, "-linux-gnu.2.17")};
    }
  }
  return {};
}

bool is_zig(const std::vector<std::string>& compiler) {
  const auto names_zig = [](const std::string& word, const std::string& next) {
    return (word.ends_with("zig") || word == "ziglang") && next == "c++";
  };
  return std::ranges::adjacent_find(compiler, names_zig) != compiler.end();
}

std::string zig_cache_folder() {
  if (std::string chosen = os::environment("ZIG_GLOBAL_CACHE_DIR"); !chosen.empty()) return chosen;
  const std::vector<CacheFolder> folders = cache_folders();
  if (folders.empty() || !folders.front().distrust.empty()) return "";
  const std::string& home = folders.front().path;
  return os::may_write(home) || !os::status(home) ? home + "/extensions/zig" : "";
}

}  // namespace jitops
