// Macros and their expansion, as the C++ standard and GCC define them.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <unordered_map>

#include "frontend/lexer.hpp"

namespace jitops::frontend {

struct Macro {
  std::vector<std::pair<std::string_view, size_t>> parameters;  // each name with its position, sorted by name
  Tokens body;
  bool takes_arguments = false;
  bool is_variadic = false;
  bool is_expanding = false;
};

// Holds the text of tokens that no file has, such as pasted ones.
using MadeTexts = std::deque<std::string>;

class Macros {
 public:
  // `builtin` gives the text of a macro such as __LINE__, or nothing for any other name.
  using Builtin = std::function<std::optional<std::string>(const Token& name)>;

  Macros(MadeTexts& texts, Builtin builtin) : texts_(texts), builtin_(std::move(builtin)) {}

  // `words` follow #define, and must outlive this. Throws SyntaxError, as all expansion may.
  void define(Tokens words);
  void undefine(std::string_view name) { by_name_.erase(name); }
  [[nodiscard]] Macro* find(std::string_view name) const;

  // For #pragma push_macro and pop_macro.
  void push(std::string_view name) { saved_[std::string(name)].emplace_back(name, find(name)); }
  void pop(std::string_view name);

  // A token with new text, in the place of another.
  Token make(Token::Kind kind, std::string text, const Token& place);

  // Counts tokens and bytes towards a limit: a few lines of macros can spell terabytes.
  void spend(size_t amount, const Token& place);

  // A long token counts as several, since every later stage hashes or copies its text.
  void spend(Tokens tokens, const Token& place);

  [[nodiscard]] const Builtin& builtin() const { return builtin_; }

 private:
  MadeTexts& texts_;
  Builtin builtin_;
  std::deque<Macro> all_;  // one may be undefined in the middle of its own arguments
  std::unordered_map<std::string_view, Macro*> by_name_;
  std::unordered_map<std::string, std::vector<std::pair<std::string_view, Macro*>>> saved_;
  size_t spent_ = 0;
};

// Draws tokens from a source, and gives them with every macro expanded.
class Expander {
 public:
  using Source = std::function<std::optional<Token>()>;

  Expander(Macros& macros, Source source, size_t depth = 0)
      : macros_(macros), source_(std::move(source)), depth_(depth) {}

  static std::vector<Token> expand(Macros& macros, Tokens tokens, size_t depth = 0);

  std::optional<Token> next();
  std::optional<Token> next_unexpanded();

 private:
  using Arguments = std::vector<std::vector<Token>>;
  class Substitution;

  bool takes_parenthesis();
  // One short if a variadic macro's last is left out.
  Arguments read_arguments(const Macro& macro, const Token& name);

  // A token that an expansion gave, or else the end of that expansion.
  struct Pending {
    Token token;
    Macro* ends = nullptr;
  };

  Macros& macros_;
  Source source_;
  size_t depth_;
  std::vector<Pending> pending_;  // the next is last
  bool owes_space_ = false;       // from before a macro that gave no tokens
};

}  // namespace jitops::frontend
