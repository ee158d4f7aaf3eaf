#include "authoring/source_file.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/os/files.hpp"

namespace jitops::authoring {
namespace {

std::string_view checked_text(const SourceText& source) {
  if (source.text.size() > kMaxSourceBytes) {
    fail(ErrorKind::value, source.shown_as, " is larger than the limit of ", kMaxSourceBytes >> 20, " MiB");
  }
  if (source.text.starts_with("\xFF\xFE") || source.text.starts_with("\xFE\xFF")) {
    fail(ErrorKind::value, source.shown_as, " is in UTF-16; save it as UTF-8");
  }
  if (source.text.find('\0') != std::string::npos)
    fail(ErrorKind::value, source.shown_as, " is not text: it holds a NUL");
  return source.text;
}

Include include_of(const Token& directive, const Token& keyword) {
  std::string_view rest = directive.text.substr(keyword.text.data() + keyword.text.size() - directive.text.data());
  rest = trim(rest);
  const bool is_quoted = rest.starts_with('"');
  if (!is_quoted && !rest.starts_with('<')) return {&directive};
  rest.remove_prefix(1);
  std::string name(take_until(rest, is_quoted ? '"' : '>'));
  std::ranges::replace(name, '\\', '/');
  return {&directive, name, is_quoted};
}

std::string without_trailing_spaces(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::string_view line = take_until(text, '\n');
    result.append(line.substr(0, line.find_last_not_of(" \t") + 1)).push_back('\n');
  }
  return result;
}

}  // namespace

SourceText SourceText::read(const std::string& path) {
  std::optional<std::string> text = os::read_file(path, kMaxSourceBytes + 1);
  if (!text) fail(ErrorKind::value, "cannot read the file ", path);
  return {std::move(*text), path, os::parent_folder(os::absolute_path(path))};
}

ParsedFile::ParsedFile(SourceText given, bool fragment)
    : source(std::move(given)), is_fragment(fragment), text(cleaned(checked_text(source))), tokens(tokenize(text)) {
  try {
    // A fragment too, for the sake of its brackets.
    outline = authoring::outline(tokens);
    if (is_fragment) outline = {};
  } catch (const SyntaxError& error) {
    const size_t at = error.at - text.data();
    const size_t start = std::string_view(text).substr(0, at).rfind('\n') + 1;
    constexpr size_t kShownBytes = 200;
    fail(ErrorKind::value, source.shown_as, "(", source.first_line + std::count(text.data(), error.at, '\n'),
         "): ", error.what(), "\n  ", trim(text.substr(start, std::min(text.find('\n', at) - start, kShownBytes))));
  }
  for (const Token& token : tokens) {
    if (token.kind != Token::Kind::directive) continue;
    const std::vector<Token> words = words_of(token);
    if (!words.empty() && words[0] == "include") includes.push_back(include_of(token, words[0]));
  }
}

bool ParsedFile::is_inside_declaration(const Token& directive) const {
  const auto after = std::ranges::partition_point(
      outline.declarations, [&](const Declaration& each) { return each.tokens.data() < &directive; });
  return is_fragment || (after != outline.declarations.begin() && &directive <= &std::prev(after)->tokens.back());
}

std::string ParsedFile::text_without(std::span<const Declaration* const> dropped) const {
  std::string kept = text;
  const auto start_of = [&](const Token& token) -> size_t { return token.text.data() - text.data(); };
  const auto erase = [&](const Token& token) { blank(kept, start_of(token), start_of(token) + token.text.size()); };
  std::unordered_set<const Token*> dropped_directives;
  for (const Declaration* declaration : dropped) {
    for (const Token& token : declaration->tokens) {
      // Most directives stay: a macro outlives the function that defines it, and an #if may end outside.
      const bool is_directive = token.kind == Token::Kind::directive;
      if (is_directive) dropped_directives.insert(&token);
      if (!is_directive || trim(token.text.substr(1)).starts_with("pragma")) erase(token);
    }
  }
  std::string result;
  size_t copied = 0;
  for (const Include& include : includes) {
    const size_t start = start_of(*include.directive);
    erase(*include.directive);
    result.append(kept, copied, start - copied);
    if (!dropped_directives.contains(include.directive)) result += include.replacement;
    copied = start;
  }
  return without_trailing_spaces(result.append(kept, copied));
}

}  // namespace jitops::authoring
