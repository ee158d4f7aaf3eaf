// One text of a user's: read, cleaned and outlined.
#pragma once

#include "authoring/declarations.hpp"

namespace jitops::authoring {

inline constexpr size_t kMaxSourceBytes = size_t{8} << 20;

struct SourceText {
  std::string text;
  std::string shown_as;
  std::string folder;  // where its includes are looked for first
  int first_line = 1;

  // Throws a value error if the file cannot be read.
  static SourceText read(const std::string& path);
};

struct Include {
  const Token* directive;
  std::string name;  // empty if a macro supplies it
  bool is_quoted;
  std::string replacement;
};

// Its tokens point into it, so it cannot move.
class ParsedFile {
 public:
  // A fragment, such as an operator's body, is not a list of declarations. Throws a value error.
  ParsedFile(SourceText source, bool is_fragment);
  ParsedFile(const ParsedFile&) = delete;
  ParsedFile& operator=(const ParsedFile&) = delete;

  // Whether a directive stands in the middle of a declaration.
  [[nodiscard]] bool is_inside_declaration(const Token& directive) const;

  // The text without those declarations, and with each include's replacement. Lines keep their numbers.
  [[nodiscard]] std::string text_without(std::span<const Declaration* const> dropped) const;

  const SourceText source;
  const bool is_fragment;
  const std::string text;
  const std::vector<Token> tokens;
  Outline outline;
  std::vector<Include> includes;
};

}  // namespace jitops::authoring
