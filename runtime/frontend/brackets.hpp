// Finds where brackets close and open.
#pragma once

#include <algorithm>

#include "frontend/lexer.hpp"

namespace jitops::frontend {

inline constexpr size_t kMaxNesting = 128;
inline constexpr size_t kNone = -1;

class Brackets {
 public:
  // Throws SyntaxError unless the brackets match.
  explicit Brackets(Tokens tokens);

  [[nodiscard]] Tokens tokens() const { return tokens_; }
  [[nodiscard]] size_t index_of(const Token& token) const { return &token - tokens_.data(); }

  // Of a bracket, the other one; of any other token, itself.
  [[nodiscard]] size_t partner(size_t at) const { return partners_[at]; }

  // Past one token, or past a whole group if it opens one.
  [[nodiscard]] size_t skip(size_t at) const { return std::max(partners_[at], at) + 1; }

  // Past the > that closes a template's arguments; kNone if this < is no such thing.
  [[nodiscard]] size_t skip_angles(size_t at, size_t end) const;

  // The < that this > or >> closes; kNone if there is none.
  [[nodiscard]] size_t opening_angle(size_t at) const;

  // The pieces between commas that no brackets or template arguments enclose.
  [[nodiscard]] std::vector<Tokens> split_at_commas(Tokens list) const;

 private:
  Tokens tokens_;
  std::vector<size_t> partners_;
};

}  // namespace jitops::frontend
