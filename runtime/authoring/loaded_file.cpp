#include "authoring/loaded_file.hpp"

#include <algorithm>
#include <functional>
#include <memory>
#include <mutex>

#include "core/error.hpp"
#include "core/log.hpp"
#include "jit/hash.hpp"

namespace jitops::authoring {
namespace {

std::mutex guard;

std::map<std::string, std::unique_ptr<LoadedFile>>& loaded_files() {
  static auto& files = *new std::map<std::string, std::unique_ptr<LoadedFile>>;
  return files;
}

// NAME or NAME(parameters), then perhaps =VALUE. A value such as @float16 is a dtype.
std::string directive_for(const std::string& define, bool includes_torch) {
  std::string_view value = define;
  const std::string_view head = take_until(value, '=');
  const bool has_parameters = head.ends_with(')') && head.find('(') != std::string_view::npos;
  const std::string line = concat(define, " ;");  // a comment would swallow the last token
  if (!frontend::is_identifier(has_parameters ? head.substr(0, head.find('(')) : head) ||
      define.find_first_of("\r\n") != std::string::npos || trim(define).ends_with('\\') ||
      frontend::tokenize(line).back().text.data() != &line.back()) {
    fail(ErrorKind::value, "a define is a name, and a value on one line with no comment; got '", define, "'");
  }
  const std::optional<Dtype> dtype = value.starts_with('@') ? dtype_named(value.substr(1)) : std::nullopt;
  return concat("#define ", head, " ", dtype ? cpp_type(*dtype, includes_torch) : concat(head == define ? "1" : value),
                "\n");
}

frontend::DeviceSource read_source(const std::string& path, const std::vector<std::string>& include_folders,
                                   const std::vector<std::string>& defines) {
  frontend::SourceTree tree({include_folders, true});
  const uint32_t file = tree.add(frontend::SourceText::read(path));
  const bool includes_torch = tree.includes_torch();
  const auto directive = [&](const std::string& define) { return directive_for(define, includes_torch); };
  const uint32_t macros = tree.add({join(defines, "", directive), "<defines>"});
  return {frontend::DeviceSource::Kind::loaded, std::move(tree), {macros, file}};
}

// The file may well do without it, as it does without any host library. But if it holds macros, results would change.
void warn_of_missing_headers(const frontend::DeviceSource& source) {
  for (const frontend::Token& header : source.parsed().preprocessed.missing_headers) {
    if (header.text.starts_with('"')) continue;
    warn(source.tree().place(header.file, header.line), ": skipping ", header.text,
         ", which cannot be found; if kernels need it, name its folder in include_dirs");
  }
}

// A kernel's name as the file has it, which may be a macro for the real one.
std::string written_name(const frontend::DeviceSource& source, const frontend::Token& name) {
  const frontend::Tokens tokens = source.tree().files()[name.file].tokens;
  const frontend::Tokens line = std::ranges::equal_range(tokens, name.line, {}, &frontend::Token::line);
  const bool is_plain = has_any_of(line, {name.text}) || !has_any_of(line, {"void"});
  for (size_t at = 1; at < line.size() && !is_plain; ++at) {
    std::string word(line[at - 1].text);
    if (line[at] == "(" && source.expanded(word, Machine::emulator()) == name.text) return word;
  }
  return std::string(name.text);
}

std::string key_of(const frontend::DeviceSource& source) {
  return join(source.tree().files(), "\n",
              [](const frontend::LexedFile& file) { return file.source.shown_as + hash_text(file.source.text); });
}

}  // namespace

LoadedFile::LoadedFile(frontend::SourceFiles files) : source_(frontend::DeviceSource::Kind::loaded, std::move(files)) {}

LoadedFile::LoadedFile(const std::string& path, const std::vector<std::string>& include_folders,
                       const std::vector<std::string>& defines)
    : source_(read_source(path, include_folders, defines)) {}

LoadedFile& LoadedFile::load(const std::string& path, const std::vector<std::string>& include_folders,
                             const std::vector<std::string>& defines) {
  auto fresh = std::make_unique<LoadedFile>(path, include_folders, defines);
  const std::string key = key_of(fresh->source_);
  const os::Uninterrupted uninterrupted;
  const std::scoped_lock lock(guard);
  const auto [known, is_new] = loaded_files().try_emplace(key, std::move(fresh));
  if (is_new) warn_of_missing_headers(known->second->source_);
  return *known->second;
}

LoadedFile& LoadedFile::restore(frontend::SourceFiles files) {
  auto restored = std::make_unique<LoadedFile>(std::move(files));
  const os::Uninterrupted uninterrupted;
  const std::scoped_lock lock(guard);
  const auto loaded = loaded_files().find(key_of(restored->source_));
  return loaded != loaded_files().end() ? *loaded->second : *restored.release();
}

std::set<std::string> LoadedFile::all_kernel_names() {
  const os::Uninterrupted uninterrupted;
  const std::scoped_lock lock(guard);
  std::set<std::string> names;
  for (const auto& [key, file] : loaded_files()) names.merge(file->source_.kernel_names());
  return names;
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
  const auto describe_parameter = [](const frontend::Declarator& each) {
    const std::string_view name = each.name != nullptr ? each.name->text : each.last->text;
    return Json::object({{"name", name}, {"is_type", each.is_type}, {"has_default", each.has_default}});
  };
  std::vector<Json> kernels;
  for (const frontend::Parsed* parsed : source_.parsed_for_each_age()) {
    for (const frontend::Declaration& each : parsed->outline.declarations) {
      if (!each.is_kernel()) continue;
      const auto parameters = declarators(parsed->brackets, each.template_parameters);
      kernels.push_back(Json::object({{"name", each.qualified_name()},
                                      {"written", concat(each.scope, written_name(source_, *each.names[0]))},
                                      {"template", Json::array(parameters, describe_parameter)}}));
    }
  }
  return Json::object({{"kernels", Json::array(kernels, std::identity())}});
}

ForeignKernel& LoadedFile::kernel(const std::string& name,
                                  const std::vector<std::optional<std::string>>& template_arguments) {
  const os::Uninterrupted uninterrupted;
  const std::scoped_lock lock(guard);
  return kernels_.try_emplace({name, template_arguments}, source_, name, template_arguments).first->second;
}

}  // namespace jitops::authoring
