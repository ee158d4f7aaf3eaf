#include "extension/build_source.hpp"

#include <filesystem>
#include <functional>
#include <set>

#include "core/os/files.hpp"
#include "jit/hash.hpp"

namespace jitops::extension {

BuildSource::BuildSource(const std::string& path, std::vector<std::string> include_folders, std::string prologue,
                         const std::string& root)
    : tree({std::move(include_folders)}),
      top_files{tree.add({std::move(prologue), "<command line>", root}), tree.add(frontend::SourceText::read(path))},
      root_(os::resolved_path(root).value_or(root)) {}

std::string BuildSource::name_of(uint32_t file) const {
  const std::string& shown = tree.files()[file].source.shown_as;
  if (file == top_files[0]) return shown;
  return std::filesystem::path(os::resolved_path(shown).value_or(shown)).lexically_proximate(root_).generic_string();
}

Json BuildSource::describe() const {
  std::string bytes;
  std::vector<std::string_view> paths;
  for (uint32_t file = 0; file < tree.files().size(); ++file) {
    const frontend::SourceText& source = tree.files()[file].source;
    bytes += concat(name_of(file), " ", hash_text(source.text), "\n");
    if (file != top_files[0]) paths.push_back(source.shown_as);
  }
  std::set<std::string> headers;
  for (const auto& [include, file] : tree.includes()) {
    bytes += file ? concat(*file, " ") : "- ";
    if (!file) headers.insert(frontend::header_name(include.second));
  }
  return Json::object({{"digest", hash_text(bytes)},
                       {"files", Json::array(paths, std::identity())},
                       {"headers", Json::array(headers, std::identity())},
                       {"is_complete", !tree.has_computed_include()}});
}

}  // namespace jitops::extension
