// An existing .cu file, and the kernels taken from it.
#pragma once

#include <map>

#include "authoring/foreign_kernel.hpp"
#include "core/json.hpp"

namespace jitops::authoring {

class LoadedFile {
 public:
  // Reads the file afresh. The result lasts for good, and is an earlier one if nothing has changed since.
  // A define is as -D gives it. Throws a value error.
  static LoadedFile& load(const std::string& path, const std::vector<std::string>& include_folders,
                          const std::vector<std::string>& defines);

  // From a record's copy. The result lasts for good, and is one that was loaded if that has the same files.
  static LoadedFile& restore(frontend::SourceFiles files);

  // Of every kernel that has been taken from any loaded file.
  static std::vector<Variant> all_variants();

  // Of every kernel in those files, taken or not.
  static std::set<std::string> all_kernel_names();

  LoadedFile(const std::string& path, const std::vector<std::string>& include_folders,
             const std::vector<std::string>& defines);
  explicit LoadedFile(frontend::SourceFiles files);

  [[nodiscard]] const frontend::DeviceSource& source() const { return source_; }

  // The kernels, with their namespaces and template parameters.
  [[nodiscard]] Json describe() const;

  ForeignKernel& kernel(const std::string& name, const std::vector<std::optional<std::string>>& template_arguments);

 private:
  frontend::DeviceSource source_;
  std::map<std::pair<std::string, std::vector<std::optional<std::string>>>, ForeignKernel> kernels_;
};

}  // namespace jitops::authoring
