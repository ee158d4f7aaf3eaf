#include "frontend/macros.hpp"

#include <algorithm>
#include <utility>

#include "core/text.hpp"

// The fuzzers lower it.
#ifndef JITOPS_MAX_EXPANSION
#define JITOPS_MAX_EXPANSION (16 << 20)
#endif

namespace jitops::frontend {
namespace {

constexpr size_t kMaxExpansion = JITOPS_MAX_EXPANSION;
constexpr size_t kMaxArgumentDepth = 200;

// Returns the place after the closing parenthesis.
size_t read_parameters(Tokens words, Macro& macro) {
  for (size_t at = 2; at < words.size(); ++at) {
    const Token& word = words[at];
    if (word == ")") {
      std::ranges::sort(macro.parameters);
      return at + 1;
    }
    if (word == "...") {
      macro.is_variadic = true;
      if (!words[at - 1].is_name()) macro.parameters.emplace_back("__VA_ARGS__", macro.parameters.size());
    } else if (word.is_name() && !macro.is_variadic) {
      macro.parameters.emplace_back(word.text, macro.parameters.size());
    } else if (word != ",") {
      break;
    }
  }
  throw SyntaxError(words[0], "this macro's parameters are malformed");
}

// A token with no text stands for an empty argument, so that it can be pasted, and keeps the space before it.
std::vector<Token> without_placemarkers(std::vector<Token> tokens) {
  for (size_t at = 1; at < tokens.size(); ++at) {
    tokens[at].follows_space |= tokens[at - 1].text.empty() && tokens[at - 1].follows_space;
  }
  std::erase(tokens, std::string_view());
  return tokens;
}

std::string stringised(Tokens tokens) {
  std::string text;
  for (const Token& token : tokens) {
    if (token.follows_space && !text.empty()) text += ' ';
    for (const char letter : token.text) {
      if (token.kind != Token::Kind::mark && (letter == '"' || letter == '\\' || letter == '\n')) text += '\\';
      text += letter == '\n' ? 'n' : letter;
    }
  }
  // It would escape the closing quote.
  if (!tokens.empty() && tokens.back() == "\\") text += '\\';
  return concat("\"", text, "\"");
}

}  // namespace

void Macros::define(Tokens words) {
  Macro& macro = all_.emplace_back();
  macro.takes_arguments = words.size() > 1 && words[1] == "(" && !words[1].follows_space;
  macro.body = words.subspan(macro.takes_arguments ? read_parameters(words, macro) : 1);
  by_name_[words[0].text] = &macro;
}

Macro* Macros::find(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : found->second;
}

void Macros::pop(std::string_view name) {
  auto& saved = saved_[std::string(name)];
  if (saved.empty()) return;
  by_name_[saved.back().first] = saved.back().second;
  saved.pop_back();
}

Token Macros::make(Token::Kind kind, std::string text, const Token& place) {
  spend(text.size(), place);
  return {.kind = kind,
          .follows_space = place.follows_space,
          .file = place.file,
          .line = place.line,
          .text = texts_.emplace_back(std::move(text))};
}

void Macros::spend(size_t amount, const Token& place) {
  spent_ += amount;
  if (spent_ > kMaxExpansion) {
    throw SyntaxError(place, concat("macros and includes may expand to ", kMaxExpansion >> 20, " million tokens"));
  }
}

void Macros::spend(Tokens tokens, const Token& place) {
  constexpr size_t kBytesPerToken = 16;
  size_t amount = tokens.size();
  for (const Token& token : tokens) amount += token.text.size() / kBytesPerToken;
  spend(amount, place);
}

// One use of a macro: its body, with the arguments put in.
class Expander::Substitution {
 public:
  Substitution(Macros& macros, const Macro& macro, const Token& name, Arguments arguments, size_t depth)
      : macros_(macros),
        macro_(macro),
        name_(name),
        lacks_last_(arguments.size() < macro.parameters.size()),
        arguments_(std::move(arguments)),
        expanded_(macro.parameters.size()),
        depth_(depth) {
    arguments_.resize(macro.parameters.size());
  }

  std::vector<Token> of(Tokens body) {
    macros_.spend(body, name_);  // even the words that give nothing take time
    std::vector<Token> result;
    bool is_pasted = false;
    for (size_t at = 0; at < body.size(); ++at) {
      const Token& word = body[at];
      if (word == "##") {
        is_pasted = !result.empty();
        continue;
      }
      std::vector<Token> made = operand(body, at, is_pasted);
      macros_.spend(made, name_);
      if (made.empty()) made.push_back({.file = name_.file, .line = name_.line});
      Tokens rest = made;
      if (!is_pasted) {
        made.front().follows_space = word.follows_space;
      } else if (result.back() == "," && is_last_parameter(word)) {
        // GCC's `, ## __VA_ARGS__` drops the comma when there are no such arguments.
        if (lacks_last_) result.pop_back();
      } else {
        paste(result, made.front());
        rest = rest.subspan(1);
      }
      result.insert(result.end(), rest.begin(), rest.end());
      is_pasted = false;
    }
    return result;
  }

 private:
  [[nodiscard]] std::optional<size_t> parameter(const Token& word) const {
    const auto found = std::ranges::lower_bound(macro_.parameters, std::pair(word.text, size_t{0}));
    if (found == macro_.parameters.end() || word != found->first) return std::nullopt;
    return found->second;
  }

  [[nodiscard]] bool is_last_parameter(const Token& word) const {
    return macro_.is_variadic && parameter(word) == macro_.parameters.size() - 1;
  }

  const std::vector<Token>& expanded(size_t index) {
    std::optional<std::vector<Token>>& known = expanded_[index];
    if (known) return *known;
    if (depth_ == kMaxArgumentDepth) throw SyntaxError(name_, concat("macros may nest ", kMaxArgumentDepth, " deep"));
    return known.emplace(expand(macros_, arguments_[index], depth_ + 1));
  }

  // What the body's word at this place stands for. It moves on to the last word that it uses.
  std::vector<Token> operand(Tokens body, size_t& at, bool is_pasted) {
    Token word = body[at];
    const bool has_next = at + 1 < body.size();
    if (const std::optional<size_t> index = parameter(word)) {
      return is_pasted || (has_next && body[at + 1] == "##") ? arguments_[*index] : expanded(*index);
    }
    if (word == "#" && has_next && (parameter(body[at + 1]) || opens_optional_part(body, at + 1))) {
      const std::vector<Token> text = without_placemarkers(operand(body, ++at, true));
      return {macros_.make(Token::Kind::quoted, stringised(text), name_)};
    }
    if (opens_optional_part(body, at)) return optional_part(body, at);
    word.file = name_.file;
    word.line = name_.line;
    return {word};
  }

  [[nodiscard]] bool opens_optional_part(Tokens body, size_t at) const {
    return body[at] == "__VA_OPT__" && macro_.is_variadic && at + 1 < body.size() && body[at + 1] == "(";
  }

  std::vector<Token> optional_part(Tokens body, size_t& at) {
    const size_t first = at + 2;
    for (int open = 0; ++at < body.size();) {
      if (body[at] == "__VA_OPT__") break;
      open += body[at] == "(" ? 1 : 0;
      if (body[at] == ")" && --open == 0) {
        return expanded(arguments_.size() - 1).empty() ? std::vector<Token>() : of(body.subspan(first, at - first));
      }
    }
    throw SyntaxError(name_, "this macro's __VA_OPT__ is malformed");
  }

  // Two tokens that do not make one are left side by side, as MSVC leaves them.
  void paste(std::vector<Token>& result, const Token& right) {
    if (right.text.empty()) return;
    Token joined = macros_.make(Token::Kind::name, concat(result.back().text, right.text), result.back());
    const std::vector<Token> parts = tokenize(joined.text);
    if (parts.size() != 1) return result.push_back(right);
    joined.kind = parts[0].kind;
    joined.is_final = right.is_final && result.back().text.empty();
    result.back() = joined;
  }

  Macros& macros_;
  const Macro& macro_;
  const Token& name_;
  bool lacks_last_;
  Arguments arguments_;
  std::vector<std::optional<std::vector<Token>>> expanded_;
  size_t depth_;
};

std::vector<Token> Expander::expand(Macros& macros, Tokens tokens, size_t depth) {
  auto unread = tokens.begin();
  Expander expander(macros, [&] { return unread == tokens.end() ? std::optional<Token>() : *unread++; }, depth);
  std::vector<Token> result;
  while (const std::optional<Token> token = expander.next()) result.push_back(*token);
  return result;
}

std::optional<Token> Expander::next_unexpanded() {
  for (; !pending_.empty() && pending_.back().ends != nullptr; pending_.pop_back()) {
    pending_.back().ends->is_expanding = false;
  }
  if (pending_.empty()) return source_();
  Token token = pending_.back().token;
  pending_.pop_back();
  const Macro* macro = token.is_name() ? macros_.find(token.text) : nullptr;
  token.is_final |= macro != nullptr && macro->is_expanding;
  return token;
}

std::optional<Token> Expander::next() {
  while (std::optional<Token> token = next_unexpanded()) {
    token->follows_space |= std::exchange(owes_space_, false);
    if (!token->is_name() || token->is_final) return token;
    Macro* macro = macros_.find(token->text);
    if (macro == nullptr) {
      std::optional<std::string> text = token->text.starts_with("__") ? macros_.builtin()(*token) : std::nullopt;
      if (!text) return token;
      const Token::Kind kind = text->starts_with('"') ? Token::Kind::quoted : Token::Kind::number;
      return macros_.make(kind, std::move(*text), *token);
    }
    if (macro->takes_arguments && !takes_parenthesis()) return token;

    Arguments arguments = macro->takes_arguments ? read_arguments(*macro, *token) : Arguments();
    const size_t wanted = macro->parameters.size();
    const bool lacks_only_last = macro->is_variadic && arguments.size() + 1 == wanted;
    if (arguments.size() != wanted && !lacks_only_last) {
      return macros_.make(Token::Kind::mistake,
                          concat("the macro ", token->text, " takes ", wanted, " arguments, got ", arguments.size()),
                          *token);
    }
    std::vector<Token> result =
        without_placemarkers(Substitution(macros_, *macro, *token, std::move(arguments), depth_).of(macro->body));
    if (!result.empty()) result.front().follows_space = false;
    owes_space_ = token->follows_space;
    macro->is_expanding = true;
    pending_.push_back({.ends = macro});
    for (auto each = result.rbegin(); each != result.rend(); ++each) pending_.push_back({*each});
  }
  return std::nullopt;
}

bool Expander::takes_parenthesis() {
  const std::optional<Token> token = next_unexpanded();
  if (token && *token != "(") pending_.push_back({*token});
  return token && *token == "(";
}

Expander::Arguments Expander::read_arguments(const Macro& macro, const Token& name) {
  const size_t wanted = macro.parameters.size();
  Arguments arguments(1);
  for (int open = 1;;) {
    const std::optional<Token> token = next_unexpanded();
    if (!token) throw SyntaxError(name, concat("the arguments of ", name.text, " are never closed"));
    macros_.spend({&*token, 1}, name);
    open += (*token == "(" ? 1 : 0) - (*token == ")" ? 1 : 0);
    if (open == 0) break;
    if (*token == "," && open == 1 && (!macro.is_variadic || arguments.size() < wanted)) {
      arguments.emplace_back();
    } else {
      arguments.back().push_back(*token);
    }
  }
  const bool may_take_none = wanted == (macro.is_variadic ? 1U : 0U);
  if (may_take_none && arguments.size() == 1 && arguments[0].empty()) arguments.clear();
  return arguments;
}

}  // namespace jitops::frontend
