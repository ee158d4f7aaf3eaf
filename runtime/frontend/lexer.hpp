// Divides C++ into the preprocessor's tokens.
#pragma once

#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

namespace jitops::frontend {

struct Token {
  // Only the preprocessor makes the last three: a whole #pragma line, the #include of a header that it did not read,
  // and a wrong use of a macro, whose text says what is wrong.
  enum class Kind : uint8_t { name, number, quoted, mark, pragma, include, mistake };

  Kind kind = Kind::mark;
  bool starts_line = false;
  bool follows_space = false;
  bool is_final = false;  // it named a macro inside that macro's own expansion, and so never expands
  uint32_t file = 0;
  uint32_t line = 0;
  std::string_view text;

  bool operator==(std::string_view other) const { return text == other; }
  [[nodiscard]] bool is_name() const { return kind == Kind::name; }
  [[nodiscard]] bool is_literal() const { return kind == Kind::number || kind == Kind::quoted; }
  [[nodiscard]] bool is_directive() const { return kind == Kind::pragma || kind == Kind::include; }
  [[nodiscard]] bool opens_directive() const { return starts_line && text == "#"; }
};

using Tokens = std::span<const Token>;
using Names = std::unordered_set<std::string_view>;

struct SyntaxError : std::runtime_error {
  SyntaxError(const Token& token, const std::string& problem)
      : std::runtime_error(problem), file(token.file), line(token.line) {}
  uint32_t file;
  uint32_t line;
};

// Text with Unix line ends and no byte-order mark, whose continued lines are joined.
struct LogicalText {
  explicit LogicalText(std::string_view physical);

  std::string text;
  std::vector<size_t> joins;  // where a line end was removed
};

// The tokens point into the text, and have its physical line numbers. Any text has tokens.
std::vector<Token> tokenize(std::string_view text, uint32_t file = 0, std::span<const size_t> joins = {});

// The tokens after the # at this place, to the end of its line.
Tokens directive_at(Tokens tokens, size_t at);

// As they were written, but for the amount of space between them.
std::string spelling(Tokens tokens);

bool is_any_of(const Token& token, std::initializer_list<std::string_view> texts);
bool has_any_of(Tokens tokens, std::initializer_list<std::string_view> texts);

// Whether the name at this place follows ., -> or ::, and so is not a plain variable.
bool is_qualified(Tokens tokens, size_t at);

bool is_identifier(std::string_view text);

// A C++ string literal that holds any bytes.
std::string string_literal(std::string_view bytes);

}  // namespace jitops::frontend
