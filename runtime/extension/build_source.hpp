// One source file of an extension that is being built, with all that it may include.
#pragma once

#include <array>

#include "core/json.hpp"
#include "frontend/source_tree.hpp"

namespace jitops::extension {

class BuildSource {
 public:
  // `prologue` holds the directives that the command line stands for. Throws a value error.
  BuildSource(const std::string& path, std::vector<std::string> include_folders, std::string prologue,
              const std::string& root);

  // Relative to the root, so that the same sources build to the same bytes wherever they are.
  [[nodiscard]] std::string name_of(uint32_t file) const;

  // What the builder needs to tell whether an object file is still good, and which headers to supply.
  [[nodiscard]] Json describe() const;

  frontend::SourceTree tree;
  std::array<uint32_t, 2> top_files;  // the prologue and the file

 private:
  std::string root_;
};

}  // namespace jitops::extension
