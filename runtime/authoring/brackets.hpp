#pragma once

#include <span>
#include <stdexcept>

#include "authoring/lexer.hpp"

namespace jitops::authoring {

inline constexpr size_t kMaxNesting = 128;
inline constexpr size_t kNone = -1;

struct SyntaxError : std::runtime_error {
  SyntaxError(const Token& token, const std::string& problem) : std::runtime_error(problem), at(token.text.data()) {}
  const char* at;
};

// For each token, where it closes if it is an opening bracket, or else kNone. Each branch of an #if starts from the
// brackets that were open before it, so that both may open a function which one brace then closes. Throws SyntaxError.
std::vector<size_t> match_brackets(std::span<const Token> tokens);

}  // namespace jitops::authoring
