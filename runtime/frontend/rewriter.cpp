#include "frontend/rewriter.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace jitops::frontend {
namespace {

// Macros bring together tokens that were never neighbours, such as - and -, which must not become one.
bool needs_space(const Token& left, const Token& right) {
  if (right.follows_space) return true;
  const auto stands_alone = [](const Token& token) { return is_any_of(token, {"(", ")", "[", "]", ",", ";"}); };
  return left.text.end() != right.text.begin() && !stands_alone(left) && !stands_alone(right) &&
         !(left.is_name() && is_any_of(right, {".", "->", "::"}));
}

}  // namespace

void Rewriter::drop(Tokens part) {
  if (!part.empty()) std::fill_n(is_dropped_.begin() + (part.data() - tokens_.data()), part.size(), true);
}

void Rewriter::replace(Tokens part, std::string_view text) {
  drop(part);
  changes_[part.data()].before += text;
}

void Rewriter::for_each_line(Tokens part, const std::function<void(std::string_view, const Token&)>& emit) const {
  std::string line;
  const Token* first = nullptr;
  const Token* previous = nullptr;  // null after text that is no token's
  const auto end_line = [&] {
    if (!line.empty()) emit(line, *first);
    line.clear();
  };
  const auto append = [&](std::string_view text, const Token& place, bool is_own) {
    if (text.empty()) return;
    if (!line.empty() && (place.file != first->file || place.line != first->line)) end_line();
    if (line.empty()) first = &place;
    if (!line.empty() && (!is_own || previous == nullptr || needs_space(*previous, place))) line += ' ';
    line += text;
    previous = is_own ? &place : nullptr;
  };
  for (const Token& token : part) {
    const auto change = changes_.find(&token);
    if (change != changes_.end()) append(change->second.before, token, false);
    if (!is_dropped(token) && token.is_directive()) {
      end_line();
      emit(concat(token.kind == Token::Kind::pragma ? "#pragma " : "#include ", token.text), token);
    } else if (!is_dropped(token)) {
      append(token.text, token, true);
    }
    if (change != changes_.end()) append(change->second.after, token, false);
  }
  end_line();
}

}  // namespace jitops::frontend
