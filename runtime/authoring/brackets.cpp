#include "authoring/brackets.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace jitops::authoring {
namespace {

class BracketMatcher {
 public:
  explicit BracketMatcher(std::span<const Token> tokens) : closers(tokens.size(), kNone) {
    for (size_t at = 0; at < tokens.size(); ++at) {
      const Token& token = tokens[at];
      if (token.kind == Token::Kind::directive) follow(token);
      if (is_any_of(token, {"(", "[", "{"})) open_.push_back(at);
      if (is_any_of(token, {")", "]", "}"})) close(token, at);
      if (std::max(open_.size(), conditions_.size()) > kMaxNesting) {
        throw SyntaxError(token, concat("brackets and #if may nest ", kMaxNesting, " deep"));
      }
    }
    if (!open_.empty())
      throw SyntaxError(tokens[open_.back()], concat("this ", tokens[open_.back()].text, " is never closed"));
    for (auto twin = twins_.rbegin(); twin != twins_.rend(); ++twin) closers[twin->first] = closers[twin->second];
  }

  std::vector<size_t> closers;

 private:
  struct Condition {
    std::vector<size_t> open_before;
    std::vector<std::pair<size_t, size_t>> left_open;  // by its earlier branches, each with its depth
  };

  void close(const Token& token, size_t at) {
    if (open_.empty()) throw SyntaxError(token, concat("this ", token.text, " closes nothing"));
    closers[open_.back()] = at;
    open_.pop_back();
  }

  void follow(const Token& directive) {
    const std::vector<Token> words = words_of(directive);
    const std::string_view word = words.empty() ? "" : words[0].text;
    if (word.starts_with("if")) conditions_.push_back({open_});
    if (conditions_.empty()) return;
    Condition& condition = conditions_.back();
    if (word == "else" || word.starts_with("elif")) {
      for (size_t depth = condition.open_before.size(); depth < open_.size(); ++depth) {
        condition.left_open.emplace_back(open_[depth], depth);
      }
      open_ = condition.open_before;
    } else if (word == "endif") {
      for (const auto& [bracket, depth] : condition.left_open) {
        if (depth < open_.size()) twins_.emplace_back(bracket, open_[depth]);
      }
      conditions_.pop_back();
    }
  }

  std::vector<size_t> open_;
  std::vector<Condition> conditions_;
  std::vector<std::pair<size_t, size_t>> twins_;  // the first closes where the second does
};

}  // namespace

std::vector<size_t> match_brackets(std::span<const Token> tokens) { return BracketMatcher(tokens).closers; }

}  // namespace jitops::authoring
