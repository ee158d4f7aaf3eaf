#include "frontend/source_tree.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/os/files.hpp"
#include "frontend/library_headers.hpp"

namespace jitops::frontend {
namespace {

constexpr size_t kMaxFiles = 8192;  // and one more, for the command line's macros

bool holds_torch_or_cuda(const std::string& folder) {
  return os::status(folder + "/ATen/ATen.h") || os::status(folder + "/cuda_runtime_api.h") ||
         os::status(folder + "/torch/all.h");
}

}  // namespace

std::string include_spelling(Tokens words) {
  if (words.empty()) return {};
  if (words[0].text.size() > 1 && words[0].text.starts_with('"') && words[0].text.ends_with('"')) {
    return std::string(words[0].text);
  }
  const auto closer = std::ranges::find(words, ">", &Token::text);
  return words[0] == "<" && closer != words.end() ? spelling({words.begin(), closer + 1}) : "";
}

std::string header_name(std::string_view spelling) {
  std::string name(spelling.substr(1, spelling.size() - 2));
  std::ranges::replace(name, '\\', '/');
  return name;
}

SourceTree::SourceTree(std::vector<SourceText> texts, Includes includes) : includes_(std::move(includes)) {
  for (SourceText& text : texts) files_.emplace_back(std::move(text), files_.size());
}

uint32_t SourceTree::add(SourceText source) {
  // A header may include the file that includes it.
  const std::optional<std::string> path = os::resolved_path(source.shown_as);
  if (path && os::read_file(*path, kMaxSourceBytes) == source.text) numbers_.emplace(*path, files_.size());
  return add(std::move(source), 0);
}

uint32_t SourceTree::add(SourceText source, size_t depth) {
  bytes_ += source.text.size();
  if (files_.size() > kMaxFiles || bytes_ > kMaxSourceBytes || depth > kMaxIncludeDepth) {
    fail(ErrorKind::value, source.shown_as, " is beyond the limits: ", kMaxSourceBytes >> 20, " MiB in ", kMaxFiles,
         " files, included ", kMaxIncludeDepth, " deep");
  }
  const auto number = static_cast<uint32_t>(files_.size());
  files_.emplace_back(std::move(source), number).for_each_directive("include", [&](Tokens words) {
    const std::string spelling = include_spelling(words);
    has_computed_include_ |= spelling.empty();
    if (!spelling.empty()) find(number, spelling, depth);
  });
  return number;
}

std::optional<uint32_t> SourceTree::find(uint32_t from, const std::string& spelling, size_t depth) {
  const auto [include, is_new] = includes_.try_emplace({from, spelling});
  const std::optional<std::string> path = is_new ? locate(files_[from].source, spelling) : std::nullopt;
  if (path) {
    const auto [known, is_unread] = numbers_.emplace(os::resolved_path(*path).value_or(*path), files_.size());
    include->second = known->second;
    if (is_unread) add(SourceText::read(known->first), depth + 1);
  }
  return include->second;
}

std::optional<std::string> SourceTree::locate(const SourceText& from, const std::string& spelling) const {
  if (!search_) return std::nullopt;
  const std::string name = header_name(spelling);
  std::vector<std::string> folders = search_->folders;
  if (spelling.starts_with('"')) {
    folders.insert(folders.begin(), from.folder);
  } else if (search_->is_lenient && !is_librarys(name)) {
    folders.push_back(from.folder);
  }
  for (const std::string& folder : folders) {
    std::string path = name.starts_with('/') ? name : concat(folder, "/", name);
    const std::optional<os::FileStatus> status = os::status(path);
    if (status && !status->is_folder && (shim_for(name).empty() || !holds_torch_or_cuda(folder))) return path;
  }
  return std::nullopt;
}

bool SourceTree::includes_torch() const {
  return std::ranges::any_of(includes_, [](const auto& each) { return is_torchs(header_name(each.first.second)); });
}

bool SourceTree::mentions(std::initializer_list<std::string_view> names) const {
  return std::ranges::any_of(files_, [&](const LexedFile& file) { return has_any_of(file.tokens, names); });
}

std::string SourceTree::place(uint32_t file, uint32_t line) const {
  const SourceText& source = files_.at(file).source;
  return concat(source.shown_as, "(", source.first_line + line - 1, ")");
}

void SourceTree::refuse(const SyntaxError& error) const {
  constexpr size_t kShownTokens = 60;
  constexpr size_t kShownBytes = 200;
  const Tokens line = std::ranges::equal_range(files_.at(error.file).tokens, error.line, {}, &Token::line);
  fail(ErrorKind::value, place(error.file, error.line), ": ", error.what(), "\n  ",
       spelling(line.first(std::min(line.size(), kShownTokens))).substr(0, kShownBytes));
}

}  // namespace jitops::frontend
