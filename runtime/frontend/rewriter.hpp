// Turns tokens back into text, with some dropped or replaced and text put between others.
#pragma once

#include <functional>
#include <unordered_map>

#include "frontend/lexer.hpp"

namespace jitops::frontend {

class Rewriter {
 public:
  explicit Rewriter(Tokens tokens) : tokens_(tokens), is_dropped_(tokens.size()) {}

  // Text that was put around dropped tokens stays.
  void drop(Tokens part);
  void put_before(const Token& token, std::string_view text) { changes_[&token].before.insert(0, text); }
  void put_after(const Token& token, std::string_view text) { changes_[&token].after += text; }
  void replace(Tokens part, std::string_view text);
  void replace(const Token& token, std::string_view text) { replace({&token, 1}, text); }

  [[nodiscard]] bool is_dropped(const Token& token) const { return is_dropped_[&token - tokens_.data()]; }

  // Calls emit(text, first) for each line of the result, with the token whose place the line has. Tokens share a line
  // as they did in their file.
  void for_each_line(Tokens part, const std::function<void(std::string_view, const Token&)>& emit) const;

 private:
  struct Change {
    std::string before, after;
  };

  Tokens tokens_;
  std::vector<bool> is_dropped_;
  std::unordered_map<const Token*, Change> changes_;
};

}  // namespace jitops::frontend
