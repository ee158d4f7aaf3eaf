#include "frontend/source_file.hpp"

#include "core/error.hpp"
#include "core/os/files.hpp"

namespace jitops::frontend {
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

// These are comments in all but name, so what they include or mention must not count.
std::vector<Token> without_disabled_blocks(std::vector<Token> tokens) {
  size_t kept = 0;
  int depth = 0;
  for (size_t at = 0; at < tokens.size();) {
    const Tokens words = tokens[at].opens_directive() ? directive_at(tokens, at) : Tokens();
    const std::string_view name = words.empty() ? "" : words[0].text;
    bool is_kept = depth == 0;
    if (depth == 0) {
      if (words.size() == 2 && name == "if" && words[1] == "0") depth = 1;
    } else if (name.starts_with("if")) {
      ++depth;
    } else if (name == "endif" || (depth == 1 && name.starts_with("el"))) {
      is_kept = --depth == 0;
    }
    for (const size_t end = at + 1 + words.size(); at < end; ++at) {
      if (is_kept) tokens[kept++] = tokens[at];
    }
  }
  tokens.resize(kept);
  return tokens;
}

}  // namespace

SourceText SourceText::read(const std::string& path) {
  std::optional<std::string> text = os::read_file(path, kMaxSourceBytes + 1);
  if (!text) fail(ErrorKind::value, "cannot read the file ", path);
  return {std::move(*text), path, os::parent_folder(os::absolute_path(path))};
}

LexedFile::LexedFile(SourceText given, uint32_t number)
    : source(std::move(given)),
      logical_(checked_text(source)),
      tokens(without_disabled_blocks(tokenize(logical_.text, number, logical_.joins))) {}

}  // namespace jitops::frontend
