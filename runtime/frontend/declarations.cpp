#include "frontend/declarations.hpp"

#include "core/text.hpp"

namespace jitops::frontend {
namespace {

using Kind = Declaration::Kind;

bool is_class_key(const Token& token) { return is_any_of(token, {"struct", "class", "union", "enum"}); }

// A word whose parentheses are not a function's.
bool is_attribute(const Token& token) {
  return (token.text.starts_with("__") && token.text.ends_with("__")) ||
         is_any_of(token, {"alignas", "decltype", "__declspec", "explicit", "noexcept", "requires", "sizeof"});
}

bool is_qualifier(const Token& token) {
  return is_any_of(token, {"const", "volatile", "restrict", "__restrict", "__restrict__", "__grid_constant__",
                           "register", "struct", "enum", "union"});
}

bool is_builtin_type(const Token& token) {
  return is_any_of(token,
                   {"auto", "bool", "char", "double", "float", "int", "long", "short", "signed", "unsigned", "void"});
}

class Outliner {
 public:
  explicit Outliner(const Brackets& brackets) : brackets_(brackets), tokens_(brackets.tokens()) {}

  Outline run(size_t end) {
    read_scope(0, end, "");
    return std::move(outline_);
  }

 private:
  [[nodiscard]] bool is(size_t at, std::string_view text) const { return at < tokens_.size() && tokens_[at] == text; }
  [[nodiscard]] size_t skip(size_t at) const { return brackets_.skip(at); }
  [[nodiscard]] Tokens between(size_t first, size_t end) const { return tokens_.subspan(first, end - first); }

  // The { of a namespace or an extern "C" block that starts here, if one does.
  [[nodiscard]] size_t scope_brace(size_t at, size_t end) const {
    if (is(at, "extern")) return is(at + 2, "{") && at + 2 < end && tokens_[at + 1].is_literal() ? at + 2 : kNone;
    if (is(at, "inline")) ++at;
    if (!is(at, "namespace")) return kNone;
    while (at < end && (tokens_[at].is_name() || is(at, "::"))) ++at;
    return at < end && is(at, "{") ? at : kNone;
  }

  void read_scope(size_t at, size_t end, std::string_view scope) {
    constexpr size_t kLongestScope = 1024;
    while (at < end) {
      if (tokens_[at].is_directive() || is(at, ";")) {
        ++at;
      } else if (const size_t brace = scope_brace(at, end); brace != kNone) {
        std::string inner(scope);
        for (; at < brace; ++at) {
          if (!tokens_[at].is_name() || is_any_of(tokens_[at], {"inline", "namespace", "extern"})) continue;
          outline_.namespaces.insert(tokens_[at].text);
          inner += concat(tokens_[at].text, "::");
        }
        if (inner.size() > kLongestScope) throw SyntaxError(tokens_[brace], "namespaces nest too deeply");
        at = skip(brace);
        read_scope(brace + 1, at - 1, *outline_.scopes.insert(std::move(inner)).first);
      } else {
        outline_.declarations.push_back(read_declaration(at, end, false));
        outline_.declarations.back().scope = scope;
        at += outline_.declarations.back().tokens.size();
      }
    }
  }

  void read_members(size_t at, size_t end, std::vector<Declaration>& members) {
    while (at < end) {
      if (tokens_[at].is_directive() || is_any_of(tokens_[at], {";", ":", "public", "protected", "private"})) {
        ++at;
      } else {
        at += members.emplace_back(read_declaration(at, end, true)).tokens.size();
      }
    }
  }

  // Outside a class, nothing else starts with a name and parentheses. It may lack a semicolon.
  [[nodiscard]] bool is_macro_call(size_t at, size_t end) const {
    return tokens_[at].is_name() && !is_attribute(tokens_[at]) && !is_builtin_type(tokens_[at]) && at + 1 < end &&
           is(at + 1, "(") && !is(skip(at + 1), "{");
  }

  Declaration read_declaration(size_t first, size_t end, bool is_member) {
    Declaration result;
    size_t at = first;
    if (tokens_[at].kind == Token::Kind::mistake) {
      result.kind = Kind::other;
    } else if (is(at, "static_assert") || (!is_member && is_macro_call(at, end))) {
      result.kind = Kind::other;
      at = at + 1 < end ? skip(at + 1) : end;
    } else {
      while (at + 1 < end && is(at, "template") && is(at + 1, "<")) {
        const size_t after = std::min(brackets_.skip_angles(at + 1, end), end);
        result.is_template = true;
        result.template_parameters = between(at + 2, std::max(after - 1, at + 2));
        at = after;
      }
      if (is(at, "template") || (is(at, "extern") && is(at + 1, "template"))) result.kind = Kind::other;
      if (at < end && is_any_of(tokens_[at], {"typedef", "using", "namespace", "concept"})) {
        result.kind = is(at + 1, "namespace") ? Kind::using_namespace : Kind::type;
      }
      at = read_declarators(first, at, end, result);
    }
    result.tokens = between(first, std::clamp(at, first + 1, end));
    if (result.head.empty()) result.head = result.tokens;
    return result;
  }

  // As in `float (*table[2])(float)`.
  [[nodiscard]] const Token* name_in_parentheses(size_t at) const {
    if (!is_any_of(tokens_[at + 1], {"*", "&"}) || (!is(skip(at), "(") && !is(skip(at), "["))) return nullptr;
    for (++at; is_any_of(tokens_[at], {"*", "&"}) || is_qualifier(tokens_[at]);) ++at;
    return tokens_[at].is_name() ? &tokens_[at] : nullptr;
  }

  // Finds the names, the parameters, the body and the end. Returns the last.
  size_t read_declarators(size_t first, size_t at, size_t end, Declaration& result) {
    const bool is_alias = result.kind != Kind::variable;
    bool in_initialiser = false;
    bool in_bases = false;
    size_t class_key = kNone;
    const Token* last_name = nullptr;
    const auto declare = [&] {
      if (last_name != nullptr && !in_initialiser && !in_bases && result.kind != Kind::function) {
        result.names.push_back(last_name);
      }
      last_name = nullptr;
    };
    const auto end_head = [&] {
      if (result.head.empty()) result.head = between(first, at);
    };
    for (; at < end && !is(at, ";"); at = skip(at)) {
      const Token& token = tokens_[at];
      const bool is_function = result.kind == Kind::function;
      if (token == "operator" && !is_alias && !in_initialiser && !is_function) {
        result.kind = Kind::function;
        result.names = {&token};
        result.head = result.body = {};
        result.members.clear();
        while (at + 1 < end && !is_any_of(tokens_[at + 1], {"(", ";", "{"})) at = skip(at + 1) - 1;
      } else if (token.is_name()) {
        if (is_class_key(token) && class_key == kNone) class_key = at;
        if (result.kind == Kind::using_namespace) {
          if (!is_any_of(token, {"using", "namespace"})) result.names.push_back(&token);
        } else if (is_attribute(token) && at + 1 < end && is(at + 1, "(")) {
          ++at;
        } else if (token != "final" && !is_class_key(token) && !is_attribute(token)) {
          last_name = &token;
        }
      } else if (token == "<" && !is_function) {
        if (const size_t after = brackets_.skip_angles(at, end); after != kNone) at = after - 1;
      } else if (token == "(" && !in_initialiser && !is_function) {
        const Token* inner = name_in_parentheses(at);
        if (inner != nullptr) last_name = inner;
        declare();
        const bool initialises = tokens_[at + 1].is_literal() || is(at + 1, "-");
        if (inner != nullptr) {
          at = skip(at);
        } else if (result.kind == Kind::variable && !initialises) {
          result.kind = Kind::function;
          result.parameters = between(at, skip(at));
        }
      } else if (token == "{" && is_function) {
        // Otherwise these are the braces of a member's initialiser.
        if (is(skip(at), ",") || is(skip(at), "{")) continue;
        end_head();
        result.body = between(at, skip(at));
        return skip(at);
      } else if (token == "{" && class_key != kNone && !in_initialiser && result.body.empty()) {
        declare();
        in_bases = false;
        end_head();
        read_class_body(class_key, at, result);
      } else if (is_any_of(token, {"=", "{", "[", ":", ","})) {
        declare();
        if (token == "=" && result.kind == Kind::variable) end_head();
        if (token == "=" || token == ",") in_initialiser = token == "=";
        in_bases |= token == ":" && class_key != kNone && result.body.empty();
      }
    }
    declare();
    if (class_key != kNone && at == class_key + 2 && result.kind == Kind::variable) result.kind = Kind::type;
    return at + 1;
  }

  void read_class_body(size_t key, size_t brace, Declaration& result) {
    if (result.kind == Kind::variable) result.kind = Kind::type;
    result.body = between(brace, skip(brace));
    if (!is(key, "enum")) return read_members(brace + 1, skip(brace) - 1, result.members);
    for (const Tokens enumerator : brackets_.split_at_commas(between(brace + 1, skip(brace) - 1))) {
      if (!enumerator.empty()) result.names.push_back(enumerator.data());
    }
  }

  const Brackets& brackets_;
  Tokens tokens_;
  Outline outline_;
};

// A name is the parameter's own only if a type has come before it.
Declarator read_declarator(const Brackets& brackets, Tokens piece) {
  const Tokens tokens = brackets.tokens();
  const size_t first = brackets.index_of(piece.front());
  size_t end = first + piece.size();
  Declarator result{.last = piece.data()};
  bool has_type = false;
  for (size_t at = first; at < end; at = brackets.skip(at)) {
    const Token& token = tokens[at];
    const std::string_view next = at + 1 < end ? tokens[at + 1].text : "";
    result.has_default |= token == "=";
    if (token == "=" || (token == "[" && has_type)) {
      result.has_default |= has_any_of(tokens.subspan(at, end - at), {"="});
      break;
    }
    if (token == "(" && is_any_of(tokens[at + 1], {"*", "&"}) && has_type) {
      end = brackets.partner(at++);
    } else if (token == "<") {
      at = std::min(brackets.skip_angles(at, end), end) - 1;
    } else if (token == "...") {
      result.is_pack = true;
    } else if (is_any_of(token, {"typename", "class"})) {
      const bool names_a_member = token == "typename" && at + 2 < end && is_any_of(tokens[at + 2], {"::", "<"});
      has_type = result.is_type = !names_a_member;
    } else if (token.is_name() && !is_qualifier(token) && token != "template") {
      const bool is_own = has_type && !is_builtin_type(token) && !is_qualified(tokens, at) && next != "::";
      if (is_own && !is_attribute(token)) result.name = &token;
      has_type |= !is_attribute(token) || token == "decltype";
    }
    result.last = &tokens[brackets.skip(at) - 1];
  }
  result.type = {piece.data(), result.name != nullptr ? result.name : result.last + 1};
  return result;
}

}  // namespace

Outline outline(const Brackets& brackets, size_t end) { return Outliner(brackets).run(end); }

std::vector<Declarator> declarators(const Brackets& brackets, Tokens list) {
  std::vector<Declarator> found;
  for (const Tokens piece : brackets.split_at_commas(list)) {
    if (!piece.empty() && (piece.size() > 1 || piece[0] != "void")) found.push_back(read_declarator(brackets, piece));
  }
  return found;
}

}  // namespace jitops::frontend
