// One text of a user's, checked and divided into tokens.
#pragma once

#include "frontend/lexer.hpp"

namespace jitops::frontend {

inline constexpr size_t kMaxSourceBytes = size_t{64} << 20;

struct SourceText {
  std::string text;
  std::string shown_as;
  std::string folder;  // where its includes are looked for first
  int first_line = 1;  // where the text starts in the file that is shown

  // Throws a value error if the file cannot be read.
  static SourceText read(const std::string& path);
};

// Its tokens point into it, so it cannot move.
class LexedFile {
 public:
  // Throws a value error unless it is text.
  LexedFile(SourceText source, uint32_t number);
  LexedFile(const LexedFile&) = delete;
  LexedFile& operator=(const LexedFile&) = delete;

  // Calls visit(words) for each directive of that name, in any branch of an #if. The words follow the name.
  template <class Visit>
  void for_each_directive(std::string_view name, const Visit& visit) const {
    for (size_t at = 0; at + 1 < tokens.size(); ++at) {
      const Tokens words = tokens[at].opens_directive() ? directive_at(tokens, at) : Tokens();
      if (words.size() > 1 && words[0] == name) visit(words.subspan(1));
    }
  }

  const SourceText source;

 private:
  const LogicalText logical_;

 public:
  const std::vector<Token> tokens;  // less those of `#if 0` blocks
};

}  // namespace jitops::frontend
