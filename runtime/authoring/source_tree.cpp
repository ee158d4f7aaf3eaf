#include "authoring/source_tree.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/os/files.hpp"

namespace jitops::authoring {
namespace {

using Kind = Declaration::Kind;

constexpr size_t kMaxFiles = 256;
constexpr size_t kMaxIncludeDepth = 32;

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](std::string_view start) { return text.starts_with(start); });
}

bool is_torchs(std::string_view header) { return starts_with_any(header, {"torch/", "ATen/", "c10/", "TH/", "THC"}); }

// People write these in quotes too.
bool is_librarys(std::string_view header) {
  return header.find('.') == std::string_view::npos || is_torchs(header) ||
         starts_with_any(header, {"cuda.h",    "cuda_runtime", "cuda_fp16", "cuda_bf16",      "cublas",   "curand",
                                  "device_",   "vector_types", "math.h",    "math_constants", "stdio.h",  "stdlib.h",
                                  "stdint.h",  "assert.h",     "float.h",   "limits.h",       "string.h", "Python.h",
                                  "pybind11/", "thrust/",      "cub/"});
}

// So that it stays text inside a string literal.
std::string printable(std::string text) {
  std::ranges::replace_if(text, [](char letter) { return letter < ' ' || letter == '"' || letter == '\\'; }, '?');
  return text;
}

bool has_any(std::span<const Token> tokens, const Names& names) {
  return std::ranges::any_of(tokens, [&](const Token& token) { return token.is_name() && names.contains(token.text); });
}

std::string name_of(size_t file) { return concat(kUserFolder, file, ".cuh"); }

}  // namespace

std::string SourceTree::include_line(size_t file) { return concat("#include \"", name_of(file), "\""); }

size_t SourceTree::add(SourceText source, bool is_fragment) {
  // A header may include the file that includes it.
  if (const auto path = os::resolved_path(source.shown_as); path && source.first_line == 1 && !is_fragment) {
    numbers_.emplace(*path, files_.size());
  }
  return add(std::move(source), is_fragment, 0);
}

size_t SourceTree::add(SourceText source, bool is_fragment, size_t depth) {
  bytes_ += source.text.size();
  if (files_.size() == kMaxFiles || bytes_ > kMaxSourceBytes || depth > kMaxIncludeDepth) {
    fail(ErrorKind::value, source.shown_as, " is beyond the limits: ", kMaxSourceBytes >> 20, " MiB in ", kMaxFiles,
         " files, included ", kMaxIncludeDepth, " deep");
  }
  const size_t number = files_.size();
  ParsedFile& file = files_.emplace_back(std::move(source), is_fragment);
  namespaces_.insert(file.outline.namespaces.begin(), file.outline.namespaces.end());
  note_macros(file);
  for (size_t at = 2; at < file.tokens.size(); ++at) {
    if (file.tokens[at - 2].text.starts_with("cudaMemcpyToSymbol")) copied_symbols_.insert(file.tokens[at].text);
  }
  for (Include& include : file.includes) include.replacement = resolve(file, include, depth);
  return number;
}

// A missing file is an error only if the compiler gets to it, since it may stand in a branch for another platform.
std::string SourceTree::resolve(const ParsedFile& from, const Include& include, size_t depth) {
  if (include.name.empty()) return "#error \"jitops cannot follow an include that a macro names\"";
  includes_torch_ |= is_torchs(include.name);
  if (is_torchs(include.name) && !include.is_quoted) return "";
  std::vector<std::string> folders = include_folders_;
  if (include.is_quoted) folders.insert(folders.begin(), from.source.folder);
  for (const std::string& folder : folders) {
    const std::optional<std::string> path =
        os::resolved_path(include.name.starts_with('/') ? include.name : concat(folder, "/", include.name));
    if (!path || os::status(*path).value_or(os::FileStatus{}).is_folder) continue;
    const auto [known, is_new] = numbers_.emplace(*path, files_.size());
    const size_t number = known->second;
    if (is_new) add(SourceText::read(*path), from.is_inside_declaration(*include.directive), depth + 1);
    return include_line(number);
  }
  if (!include.is_quoted || is_librarys(include.name)) return "";
  return concat("#error \"cannot find ", printable(include.name), "; name its folder in include_dirs\"");
}

void SourceTree::note_macros(const ParsedFile& file) {
  for (const Token& token : file.tokens) {
    const std::vector<Token> words = token.kind == Token::Kind::directive ? words_of(token) : std::vector<Token>();
    if (words.size() < 2 || words[0] != "define") continue;
    std::vector<std::string_view>& names = macros_[words[1].text];
    for (const Token& word : std::span(words).subspan(2)) {
      if (word.is_name()) names.push_back(word.text);
    }
    note_declaring_macro(std::span(words).subspan(1));
  }
}

void SourceTree::note_declaring_macro(std::span<const Token> words) {
  const auto closer = std::ranges::find(words, ")", &Token::text);
  if (words.size() < 2 || words[1] != "(" || closer == words.end()) return;
  std::vector<std::string_view> names;
  try {
    for (const Declaration& each : outline({closer + 1, words.end()}).declarations) {
      if (each.kind != Kind::type && (each.kind != Kind::variable || !has_any(each.head, {"const"}))) return;
      names.insert(names.end(), each.names.begin(), each.names.end());
    }
  } catch (const SyntaxError&) {
    return;
  }
  if (!names.empty()) declaring_macros_[words[0].text] = std::move(names);
}

bool SourceTree::macros_mention(std::string_view name) const {
  return std::ranges::any_of(macros_, [&](const auto& macro) { return std::ranges::count(macro.second, name) > 0; });
}

Names SourceTree::with_macros(Names marks) const {
  std::unordered_multimap<std::string_view, std::string_view> users;
  for (const auto& [macro, names] : macros_) {
    for (const std::string_view name : names) users.emplace(name, macro);
  }
  for (std::vector<std::string_view> pending(marks.begin(), marks.end()); !pending.empty();) {
    const auto [first, last] = users.equal_range(pending.back());
    pending.pop_back();
    for (auto user = first; user != last; ++user) {
      if (marks.insert(user->second).second) pending.push_back(user->second);
    }
  }
  return marks;
}

std::vector<const Declaration*> SourceTree::kernels() const {
  const Names marks = with_macros({"__global__"});
  std::vector<const Declaration*> found;
  for (const ParsedFile& file : files_) {
    for (const Declaration& each : file.outline.declarations) {
      if (each.has_body && !each.names.empty() && has_any(each.head, marks)) found.push_back(&each);
    }
  }
  return found;
}

bool SourceTree::has_kernels_in_macros() const {
  const Names marks = with_macros({"__global__"});
  return std::ranges::any_of(files_, [&](const ParsedFile& file) {
    return std::ranges::any_of(file.outline.declarations, [&](const Declaration& each) {
      return each.kind == Kind::macro_call && has_any(each.head, marks);
    });
  });
}

bool SourceTree::is_device_code(const Declaration& declaration, const Names& marks) const {
  if (declaration.kind == Kind::type) return true;
  if (declaration.kind == Kind::function) return unmarked_ == Unmarked::device || has_any(declaration.head, marks);
  return declaration.kind == Kind::variable &&
         (has_any(declaration.head, marks) || has_any(declaration.head, {"const"}));
}

// Those by which a kernel could reach the declaration. Any of a macro's arguments may be a name that it declares.
std::vector<std::string_view> SourceTree::device_names(const Declaration& declaration, const Names& marks) const {
  if (is_device_code(declaration, marks)) return declaration.names;
  const auto macro = declaring_macros_.find(declaration.tokens[0].text);
  if (declaration.kind != Kind::macro_call || macro == declaring_macros_.end()) return {};
  std::vector<std::string_view> names = macro->second;
  for (const Token& token : declaration.tokens) names.push_back(token.text);
  return names;
}

bool SourceTree::is_filled_by_host(const Declaration& declaration) const {
  if (declaration.kind != Kind::variable || declaration.names.empty()) return false;
  const auto initialises = [](const Token& token) { return token == "=" || token == "{"; };
  return copied_symbols_.contains(declaration.names[0]) ||
         (has_any(declaration.head, {"__constant__"}) && std::ranges::none_of(declaration.tokens, initialises));
}

// These are used without being named.
bool SourceTree::is_always_kept(const Declaration& declaration, const Names& marks) const {
  if (declaration.kind == Kind::macro_call) return has_any(declaration.head, marks);
  if (declaration.names.empty()) return false;
  if (declaration.kind == Kind::using_namespace) return namespaces_.contains(declaration.names.back());
  return declaration.names[0] == "operator" && is_device_code(declaration, marks);
}

SourceTree::Selection SourceTree::select(std::span<const std::string_view> roots) const {
  const Names marks = with_macros({"__global__", "__device__", "__constant__", "__shared__", "__managed__", "constexpr",
                                   "C10_DEVICE", "C10_HOST_DEVICE"});
  const auto is_host_member = [&](const Declaration& member) {
    return !is_device_code(member, marks) && !has_any(member.head, {"default", "delete"});
  };
  Selection selection;
  std::vector<std::string_view> pending;
  const auto reach = [&](std::string_view name) {
    if (selection.names.insert(name).second) pending.push_back(name);
  };
  const auto reach_all = [&](std::span<const Token> tokens) {
    for (const Token& token : tokens) {
      if (token.is_name()) reach(token.text);
    }
  };
  std::unordered_set<const Declaration*> kept;
  const auto keep = [&](const Declaration& declaration) {
    if (!kept.insert(&declaration).second) return;
    if (is_filled_by_host(declaration)) selection.filled_by_host = declaration.names[0];
    const Token* from = declaration.tokens.data();
    for (const Declaration& member : declaration.member_functions) {
      if (!is_host_member(member) || member.tokens.data() < from) continue;
      reach_all({from, member.tokens.data()});
      from = member.tokens.data() + member.tokens.size();
    }
    reach_all({from, declaration.tokens.data() + declaration.tokens.size()});
  };

  std::unordered_map<std::string_view, std::vector<const Declaration*>> by_name;
  for (const ParsedFile& file : files_) {
    if (file.is_fragment) reach_all(file.tokens);
    for (const Declaration& each : file.outline.declarations) {
      if (is_always_kept(each, marks)) keep(each);
      for (const std::string_view name : device_names(each, marks)) by_name[name].push_back(&each);
    }
  }
  std::ranges::for_each(roots, reach);
  while (!pending.empty()) {
    const std::string_view name = pending.back();
    pending.pop_back();
    if (const auto macro = macros_.find(name); macro != macros_.end()) std::ranges::for_each(macro->second, reach);
    for (const Declaration* each : by_name[name]) keep(*each);
  }

  for (const ParsedFile& file : files_) {
    std::vector<const Declaration*> dropped;
    for (const Declaration& each : file.outline.declarations) {
      if (!kept.contains(&each)) dropped.push_back(&each);
      for (const Declaration& member : each.member_functions) {
        if (is_host_member(member)) dropped.push_back(&member);
      }
    }
    selection.files.push_back(
        {name_of(selection.files.size()), file.text_without(dropped), file.source.shown_as, file.source.first_line});
  }
  return selection;
}

}  // namespace jitops::authoring
