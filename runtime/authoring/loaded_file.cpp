#include "authoring/loaded_file.hpp"

#include <algorithm>
#include <memory>
#include <mutex>

#include "core/error.hpp"
#include "jit/hash.hpp"

namespace jitops::authoring {
namespace {

std::mutex guard;

std::map<std::string, std::unique_ptr<LoadedFile>>& loaded_files() {
  static auto& files = *new std::map<std::string, std::unique_ptr<LoadedFile>>;
  return files;
}

std::string directive_for(const std::string& define) {
  std::string_view value = define;
  const std::string_view name = take_until(value, '=');
  if (!is_identifier(name) || value.find_first_of("\r\n\\") != std::string_view::npos || cleaned(value) != value) {
    fail(ErrorKind::value, "a define is a name, and a value on one line with no comment; got '", define, "'");
  }
  return concat("#define ", name, " ", name == define ? "1" : value, "\n");
}

Json describe_kernel(const Declaration* kernel) {
  const auto describe_parameter = [](const TemplateParameter& each) {
    return Json::object({{"name", each.name}, {"is_type", each.is_type}, {"has_default", each.has_default}});
  };
  return Json::object({{"name", concat(kernel->scope, kernel->names[0])},
                       {"template", Json::array(kernel->template_parameters, describe_parameter)}});
}

}  // namespace

LoadedFile::LoadedFile(const std::string& path, const std::vector<std::string>& include_folders,
                       const std::vector<std::string>& defines)
    : tree_(SourceTree::Unmarked::host, include_folders) {
  top_files_.push_back(tree_.add({join(defines, "", directive_for), "<defines>"}, false));
  top_files_.push_back(tree_.add(SourceText::read(path), false));
}

LoadedFile& LoadedFile::load(const std::string& path, const std::vector<std::string>& include_folders,
                             const std::vector<std::string>& defines) {
  auto fresh = std::make_unique<LoadedFile>(path, include_folders, defines);
  const std::string key = join(fresh->tree_.files(), "\n", [](const ParsedFile& file) {
    return file.source.shown_as + hash_text(file.source.text);
  });
  const os::Uninterrupted uninterrupted;
  const std::scoped_lock lock(guard);
  return *loaded_files().try_emplace(key, std::move(fresh)).first->second;
}

std::vector<Variant> LoadedFile::all_variants() {
  const os::Uninterrupted uninterrupted;
  const std::scoped_lock lock(guard);
  std::vector<Variant> variants;
  for (const auto& [key, file] : loaded_files()) {
    for (auto& [name, kernel] : file->kernels_) std::ranges::copy(kernel.variants(), std::back_inserter(variants));
  }
  return variants;
}

Json LoadedFile::describe() const {
  return Json::object(
      {{"kernels", Json::array(tree_.kernels(), describe_kernel)}, {"has_unlisted", tree_.has_kernels_in_macros()}});
}

ForeignKernel& LoadedFile::kernel(const std::string& name,
                                  const std::vector<std::optional<std::string>>& template_arguments) {
  const os::Uninterrupted uninterrupted;
  const std::scoped_lock lock(guard);
  return kernels_.try_emplace({name, template_arguments}, tree_, top_files_, name, template_arguments).first->second;
}

}  // namespace jitops::authoring
