// Reads C++ well enough to find its declarations, without preprocessing it.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace jitops::authoring {

struct Token {
  enum class Kind : uint8_t { name, literal, mark, directive };

  Kind kind;
  std::string_view text;  // a mark is one character or "::", and a directive is all of its lines

  bool operator==(std::string_view other) const { return text == other; }
  [[nodiscard]] bool is_name() const { return kind == Kind::name; }
};

// The text with Unix line ends, and without a byte-order mark, comments or `#if 0` blocks. Lines keep their numbers.
std::string cleaned(std::string_view text);

// `text` must be cleaned. The tokens point into it.
std::vector<Token> tokenize(std::string_view text);

// The tokens that follow a directive's #.
std::vector<Token> words_of(const Token& directive);

bool is_any_of(const Token& token, std::initializer_list<std::string_view> texts);
// Whether the name at this place follows ., -> or ::, and so is not a variable.
bool is_qualified(std::span<const Token> tokens, size_t at);

bool is_identifier(std::string_view text);

// Turns everything but the line ends into spaces.
void blank(std::string& text, size_t first, size_t end);

}  // namespace jitops::authoring
