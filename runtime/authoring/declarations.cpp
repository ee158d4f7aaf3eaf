#include "authoring/declarations.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace jitops::authoring {
namespace {

using Kind = Declaration::Kind;

bool is_class_key(const Token& token) { return is_any_of(token, {"struct", "class", "union", "enum"}); }

// A word whose parentheses are not a function's.
bool is_attribute(const Token& token) {
  return token.text.find("LAUNCH_BOUNDS") != std::string_view::npos ||
         is_any_of(token, {"__launch_bounds__", "__attribute__", "__align__", "alignas", "decltype", "__declspec",
                           "__cluster_dims__", "__maxnreg__", "noexcept", "requires", "sizeof"});
}

class Outliner {
 public:
  explicit Outliner(std::span<const Token> tokens) : tokens_(tokens), closers_(match_brackets(tokens)) {}

  Outline run() {
    read_scope(0, tokens_.size(), "", 0);
    return std::move(outline_);
  }

 private:
  [[nodiscard]] bool is(size_t at, std::string_view text) const { return at < tokens_.size() && tokens_[at] == text; }

  // Past one token, or past a whole group if it opens one.
  [[nodiscard]] size_t skip(size_t at) const { return (closers_[at] != kNone ? std::max(closers_[at], at) : at) + 1; }

  // Past the > that closes a template's arguments; kNone if this < is no such thing.
  [[nodiscard]] size_t skip_angles(size_t at, size_t end) const {
    for (size_t depth = 0; at < end && !is_any_of(tokens_[at], {";", "{"}); at = skip(at)) {
      if (is(at, "<") && ++depth > kMaxNesting)
        throw SyntaxError(tokens_[at], concat("templates may nest ", kMaxNesting, " deep"));
      if (is(at, ">") && --depth == 0) return at + 1;
    }
    return kNone;
  }

  // The { of a namespace or an extern "C" block that starts here, if one does.
  [[nodiscard]] size_t scope_brace(size_t at, size_t end) const {
    if (is(at, "extern")) return is(at + 2, "{") && at + 2 < end ? at + 2 : kNone;
    if (is(at, "inline")) ++at;
    if (!is(at, "namespace")) return kNone;
    while (at < end && (tokens_[at].is_name() || is(at, "::"))) ++at;
    return at < end && is(at, "{") ? at : kNone;
  }

  void read_scope(size_t at, size_t end, const std::string& scope, size_t depth) {
    while (at < end) {
      if (tokens_[at].kind == Token::Kind::directive || is_any_of(tokens_[at], {";", "}"})) {
        ++at;
      } else if (const size_t brace = scope_brace(at, end); brace != kNone) {
        std::string inner = scope;
        for (; at < brace; ++at) {
          if (!tokens_[at].is_name() || is_any_of(tokens_[at], {"inline", "namespace", "extern"})) continue;
          outline_.namespaces.insert(tokens_[at].text);
          inner += concat(tokens_[at].text, "::");
        }
        at = std::min(skip(brace), end);
        if (depth == kMaxNesting || inner.size() > kLongestScope)
          throw SyntaxError(tokens_[brace], "namespaces nest too deeply");
        read_scope(brace + 1, at, inner, depth + 1);
      } else {
        outline_.declarations.push_back(read_declaration(at, end, depth, false));
        outline_.declarations.back().scope = scope;
        at += outline_.declarations.back().tokens.size();
      }
    }
  }

  void read_members(size_t at, size_t end, size_t depth, std::vector<Declaration>& functions) {
    if (depth >= kMaxNesting) throw SyntaxError(tokens_[at - 1], "classes nest too deeply");
    while (at < end) {
      if (tokens_[at].kind == Token::Kind::directive ||
          is_any_of(tokens_[at], {";", ":", "}", "public", "protected", "private"})) {
        ++at;
        continue;
      }
      Declaration member = read_declaration(at, end, depth + 1, true);
      at += member.tokens.size();
      std::ranges::move(member.member_functions, std::back_inserter(functions));
      if (member.kind == Kind::function) functions.push_back(std::move(member));
    }
  }

  [[nodiscard]] std::vector<TemplateParameter> read_template_parameters(size_t at, size_t end) const {
    std::vector<TemplateParameter> parameters;
    while (at < end) {
      TemplateParameter& parameter = parameters.emplace_back();
      parameter.is_type = is_any_of(tokens_[at], {"typename", "class"}) && !is(at + 2, "::");
      for (; at < end && !is(at, ","); at = is(at, "<") ? std::min(skip_angles(at, end), end) : skip(at)) {
        parameter.has_default |= is(at, "=");
        if (tokens_[at].is_name() && !parameter.has_default) parameter.name = tokens_[at].text;
      }
      ++at;
    }
    return parameters;
  }

  // Outside a class, nothing else starts with a name and parentheses. It may lack a semicolon.
  [[nodiscard]] bool is_macro_call(size_t at, size_t end) const {
    if (!tokens_[at].is_name() || is_attribute(tokens_[at]) || at + 1 >= end || !is(at + 1, "(")) return false;
    return skip(at + 1) >= end || !is(skip(at + 1), "{");
  }

  Declaration read_declaration(size_t first, size_t end, size_t depth, bool is_member) {
    Declaration result;
    const auto finish = [&](size_t stop) {
      result.tokens = tokens_.subspan(first, std::min(stop, end) - first);
      if (result.head.empty()) result.head = result.tokens;
      return std::move(result);
    };
    if (!is_member && is_macro_call(first, end)) {
      result.kind = Kind::macro_call;
      return finish(skip(first + 1));
    }
    size_t at = first;
    while (at < end && is(at, "template") && is(at + 1, "<")) {
      const size_t after = std::min(skip_angles(at + 1, end), end);
      result.template_parameters = read_template_parameters(at + 2, after - 1);
      at = after;
    }
    if (at < end && (is(at, "template") || (is(at, "extern") && is(at + 1, "template")))) result.kind = Kind::other;
    if (at < end && is_any_of(tokens_[at], {"typedef", "using", "namespace", "concept"})) {
      result.kind = is(at + 1, "namespace") ? Kind::using_namespace : Kind::type;
    }
    const size_t stop = read_declarators(first, at, end, depth, result);
    return finish(std::max(stop, first + 1));
  }

  // Finds the names, the body and the end. Returns the last.
  size_t read_declarators(size_t first, size_t at, size_t end, size_t depth, Declaration& result) {
    const bool is_alias = result.kind != Kind::variable;
    bool in_initialiser = false;
    size_t class_key = kNone;
    size_t last_name = kNone;
    const auto declare = [&] {
      if (last_name != kNone && !in_initialiser && result.kind != Kind::function)
        result.names.push_back(tokens_[last_name].text);
      last_name = kNone;
    };
    const auto end_head = [&] {
      if (result.head.empty()) result.head = tokens_.subspan(first, at - first);
    };
    for (; at < end && !is(at, ";"); at = skip(at)) {
      const Token& token = tokens_[at];
      if (token == "operator" && !is_alias) {
        result = {.kind = Kind::function, .names = {token.text}};
        while (at + 1 < end && !is_any_of(tokens_[at + 1], {"(", ";", "{"})) ++at;
      } else if (token.is_name()) {
        if (is_class_key(token) && class_key == kNone) class_key = at;
        const bool has_own_parentheses =
            is(at + 1, "(") && (is_attribute(token) || (class_key != kNone && at == class_key + 1));
        if (has_own_parentheses && at + 1 < end) {
          ++at;
        } else if (token != "final") {
          last_name = at;
        }
      } else if (token == "<" && !in_initialiser && result.kind != Kind::function) {
        if (const size_t after = skip_angles(at, end); after != kNone) at = after - 1;
      } else if (token == "(" && !in_initialiser) {
        if (is_alias && is(at + 1, "*")) last_name = std::min(skip(at), end) - 2;
        declare();
        const bool initialises = at + 1 < end && (tokens_[at + 1].kind == Token::Kind::literal || is(at + 1, "-"));
        if (result.kind == Kind::variable && !initialises) result.kind = Kind::function;
      } else if (token == "{" && result.kind == Kind::function) {
        end_head();
        result.has_body = true;
        // Otherwise these were the braces of a member's initialiser.
        if (!is(skip(at), ",") && !is(skip(at), "{")) return skip(at);
      } else if (token == "{" && class_key != kNone && !in_initialiser) {
        declare();
        if (result.kind == Kind::variable) result.kind = Kind::type;
        read_class_body(class_key, at, std::min(skip(at), end), depth, result);
      } else if (is_any_of(token, {"=", "{", "[", ":", ","})) {
        declare();
        if (token == "=" && result.kind == Kind::variable) end_head();
        if (token == "=" || token == ",") in_initialiser = token == "=";
      }
    }
    declare();
    if (class_key != kNone && at == class_key + 2 && result.kind == Kind::variable) result.kind = Kind::type;
    return at + 1;
  }

  void read_class_body(size_t key, size_t brace, size_t end, size_t depth, Declaration& result) {
    if (!is(key, "enum")) {
      read_members(brace + 1, end, depth, result.member_functions);
      return;
    }
    for (size_t at = brace + 1; at < end; at = skip(at)) {
      if (tokens_[at].is_name()) result.names.push_back(tokens_[at].text);
    }
  }

  static constexpr size_t kLongestScope = 1024;

  std::span<const Token> tokens_;
  std::vector<size_t> closers_;
  Outline outline_;
};

}  // namespace

Outline outline(std::span<const Token> tokens) { return Outliner(tokens).run(); }

}  // namespace jitops::authoring
