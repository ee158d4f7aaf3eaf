#include "frontend/brackets.hpp"

#include "core/text.hpp"

namespace jitops::frontend {
namespace {

// How much deeper into templates' arguments the token leads.
int angle_step(const Token& token) { return token == "<" ? 1 : token == ">" ? -1 : token == ">>" ? -2 : 0; }

}  // namespace

Brackets::Brackets(Tokens tokens) : tokens_(tokens), partners_(tokens.size()) {
  std::vector<size_t> open;
  for (size_t at = 0; at < tokens.size(); ++at) {
    const Token& token = tokens[at];
    partners_[at] = at;
    if (token.kind != Token::Kind::mark) continue;
    if (is_any_of(token, {"(", "[", "{"})) {
      if (open.size() == kMaxNesting) throw SyntaxError(token, concat("brackets may nest ", kMaxNesting, " deep"));
      open.push_back(at);
    } else if (is_any_of(token, {")", "]", "}"})) {
      if (open.empty()) throw SyntaxError(token, concat("this ", token.text, " closes nothing"));
      std::swap(partners_[at], partners_[open.back()]);
      open.pop_back();
    }
  }
  if (!open.empty())
    throw SyntaxError(tokens[open.back()], concat("this ", tokens[open.back()].text, " is never closed"));
}

size_t Brackets::skip_angles(size_t at, size_t end) const {
  for (int depth = 0; at < end && tokens_[at] != ";"; at = skip(at)) {
    depth += angle_step(tokens_[at]);
    if (depth <= 0) return at + 1;
    if (depth > static_cast<int>(kMaxNesting)) {
      throw SyntaxError(tokens_[at], concat("templates may nest ", kMaxNesting, " deep"));
    }
  }
  return kNone;
}

size_t Brackets::opening_angle(size_t at) const {
  for (int depth = 0; at != kNone && tokens_[at] != ";" && partner(at) <= at; at = partner(at) - 1) {
    depth += angle_step(tokens_[at]);
    if (depth == 0) return at;
    if (depth < -static_cast<int>(kMaxNesting)) break;
  }
  return kNone;
}

std::vector<Tokens> Brackets::split_at_commas(Tokens list) const {
  std::vector<Tokens> pieces;
  if (list.empty()) return pieces;
  const size_t end = index_of(list.back()) + 1;
  for (size_t at = index_of(list.front()); at < end; ++at) {
    const size_t first = at;
    while (at < end && tokens_[at] != ",") {
      const size_t after = tokens_[at] == "<" ? skip_angles(at, end) : kNone;
      at = std::min(after != kNone ? after : skip(at), end);
    }
    pieces.push_back(tokens_.subspan(first, at - first));
  }
  return pieces;
}

}  // namespace jitops::frontend
