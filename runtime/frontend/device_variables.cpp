#include "frontend/device_variables.hpp"

#include "core/text.hpp"

namespace jitops::frontend {
namespace {

using Kind = Declaration::Kind;

bool is_plain_name(const Token& token) {
  return token.is_name() &&
         !is_any_of(token, {"return", "else", "do", "case", "sizeof", "and", "or", "not", "if", "while", "switch"});
}

bool is_pointer_mark(const Token& token) { return is_any_of(token, {"*", "&", "&&"}); }

// Looking back further would take quadratic time in a long list of uses. No declaration of locals is so long.
constexpr size_t kLongestClause = 1024;

// The place after the semicolon, the block or the open bracket that is nearest before `end`; 0 if none is near.
size_t clause_start(Tokens body, size_t end) {
  size_t at = end;
  for (int depth = 0; at > 0; --at) {
    if (end - at > kLongestClause) return 0;
    const Token& token = body[at - 1];
    const bool ends_block = token == "}" && body[at] != ",";
    if (depth == 0 && (token == ";" || ends_block)) break;
    if (is_any_of(token, {")", "]", "}"})) ++depth;
    if (is_any_of(token, {"(", "[", "{"}) && depth-- == 0) break;
  }
  return at;
}

// Whether declarations may stand there: in a block, at the start of a for, or among a lambda's parameters.
bool may_declare(Tokens body, size_t start) {
  if (start < 2) return start == 0 || is_any_of(body[0], {"{", ";"});
  const Token& before = body[start - 2];
  if (body[start - 1] == "(") return is_any_of(before, {"for", "]"});
  if (body[start - 1] == "{") return is_any_of(before, {")", "]", ";", "{", "}", ":", "else", "do", "mutable"});
  if (body[start - 1] == "[") return false;
  // The later parts of a for's parentheses are expressions.
  const size_t previous = body[start - 1] == ";" ? clause_start(body, start - 1) : 0;
  const size_t second = previous > 0 && body[previous - 1] == ";" ? clause_start(body, previous - 1) : previous;
  return second == 0 || (body[previous - 1] != "(" && body[second - 1] != "(");
}

// Whether the tokens begin as `const T* x` or `Array<int, 2> x` does.
bool starts_with_type(Tokens clause) {
  int depth = 0;
  for (size_t at = 0; at < clause.size(); ++at) {
    const Token& token = clause[at];
    if (token.is_directive()) continue;
    if (depth == 0 && token.is_name() && at > 0 && !clause[at - 1].is_directive() && clause[at - 1] != "::") {
      return is_plain_name(clause[0]) || clause[0] == "::" || clause[0].is_directive();
    }
    if (is_any_of(token, {"<", ">", ">>"})) {
      depth += token == "<" ? 1 : -static_cast<int>(token.text.size());
    } else if (depth <= 0 && !token.is_name() && token != "::" && (at == 0 || !is_pointer_mark(token))) {
      return false;
    }
  }
  return false;
}

// Of a local variable that hides the shared one. A wrong guess either way is a compile error, never a wrong number.
bool is_declared_at(Tokens body, size_t at) {
  if (at == 0) return false;
  if (body[at - 1].is_name()) return is_plain_name(body[at - 1]);
  size_t first = at;
  while (first > 0 && is_pointer_mark(body[first - 1])) --first;
  if (first == 0 || (first == at && !is_any_of(body[at - 1], {",", ">", ">>", "["}))) return false;
  const size_t start = clause_start(body, first);
  if (first - start > kLongestClause) return false;
  const bool is_listed = first == start || body[first - 1] == ",";
  if (start > 1 && body[start - 1] == "[") {
    const bool captures = !is_plain_name(body[start - 2]) && !is_any_of(body[start - 2], {"]", ")"});
    return is_listed && (captures || body[start - 2] == "auto");
  }
  const Tokens clause = body.subspan(start, at + 1 - start);
  if (!may_declare(body, start) || !starts_with_type(clause)) return false;
  // In `float a = b * c`, the type is another variable's.
  return is_listed || !has_any_of(clause, {"=", "(", "["});
}

// Where a name such as `settings::scale` starts, given its last part.
size_t qualified_start(Tokens body, size_t at) {
  while (at > 0 && body[at - 1] == "::") at -= at > 1 && is_plain_name(body[at - 2]) ? 2 : 1;
  return at;
}

bool may_be_use(const Names& variables, Tokens body, size_t at) {
  return variables.contains(body[at].text) && (at + 1 == body.size() || body[at + 1] != "::") &&
         !is_qualified(body, qualified_start(body, at));
}

}  // namespace

std::span<const Token* const> variables_on_device(const Declaration& declaration) {
  if (declaration.is_template || !declaration.says({"__device__", "__constant__"}) ||
      declaration.says({"__shared__", "constexpr", "typedef"})) {
    return {};
  }
  if (declaration.kind == Kind::variable) return declaration.names;
  if (declaration.kind != Kind::type || declaration.body.empty()) return {};
  // As in `__device__ struct { int count; } state;`.
  const auto is_after_body = [&](const Token* name) { return name > &declaration.body.back(); };
  return {std::ranges::find_if(declaration.names, is_after_body), declaration.names.end()};
}

bool is_device_variable(const Declaration& declaration) {
  const std::span names = variables_on_device(declaration);
  if (names.empty()) return false;
  // In `const float* table`, only what it points to is constant.
  bool is_const = false;
  int depth = 0;
  for (const Token& token : Tokens(declaration.tokens.data(), names[0])) {
    depth += is_any_of(token, {"<", "{"})         ? 1
             : is_any_of(token, {">", ">>", "}"}) ? -static_cast<int>(token.text.size())
                                                  : 0;
    if (depth == 0) is_const = token == "const" || (is_const && token != "*");
  }
  return !is_const;
}

bool is_extern(const Declaration& declaration) {
  return declaration.tokens.size() > 1 && declaration.says({"extern"}) && !declaration.tokens[1].is_literal() &&
         initialiser_of(declaration).empty();
}

Tokens initialiser_of(const Declaration& declaration) {
  const std::span names = variables_on_device(declaration);
  if (names.empty()) return {};
  const Tokens rest(names[0], &declaration.tokens.back() + 1);
  return {std::ranges::find_if(rest, [](const Token& token) { return is_any_of(token, {"=", "{"}); }), rest.end()};
}

std::string storage_name(std::string_view name) { return concat("jitops_storage_", name); }

void declare_through_pointer(const Declaration& variable, std::unordered_set<std::string>& defined,
                             Rewriter& rewriter) {
  // The pointer is to global memory.
  const std::string_view mark = variable.says({"__device__"}) ? "" : "__device__";
  for (const Token& token : variable.head) {
    if (token == "__constant__") rewriter.replace(token, mark);
  }
  for (const Token* name : variables_on_device(variable)) {
    const std::string storage = storage_name(name->text);
    rewriter.replace(*name, storage);
    if (!defined.insert(concat(variable.scope, name->text)).second) continue;
    rewriter.put_after(variable.tokens.back(),
                       concat("__constant__ ::jitops::kernels::Shared<decltype(", storage, ")> ", name->text, ";"));
  }
}

void use_through_pointers(const Names& variables, Tokens body, Rewriter& rewriter) {
  for (size_t at = 0; at < body.size(); ++at) {
    if (!may_be_use(variables, body, at) || rewriter.is_dropped(body[at])) continue;
    const size_t first = qualified_start(body, at);
    if (is_declared_at(body, first)) continue;
    // decltype would give a reference for a call.
    const bool is_for_type = first > 1 && body[first - 2] == "decltype" && at + 1 < body.size() && body[at + 1] == ")";
    if (is_for_type) {
      rewriter.replace(body[first - 2], "::jitops::kernels::Declared<decltype");
      rewriter.put_after(body[at + 1], ">");
    } else {
      rewriter.put_before(body[first], "::jitops::kernels::referent(");
      rewriter.put_after(body[at], ")");
    }
  }
}

void use_through_pointers(const Names& variables, const Declaration& declaration, const Brackets& brackets,
                          Rewriter& rewriter) {
  // An address in an initialiser must be a constant.
  const Tokens initialiser = initialiser_of(declaration);
  for (size_t at = 0; at < initialiser.size(); ++at) {
    if (may_be_use(variables, initialiser, at) && !rewriter.is_dropped(initialiser[at])) {
      rewriter.replace(initialiser[at], storage_name(initialiser[at].text));
    }
  }
  const bool is_function = declaration.kind == Kind::function;
  if (is_function) use_through_pointers(variables, declaration.body, rewriter);

  // Elsewhere a variable can be measured, be a default value, or initialise a member.
  const Tokens tokens = brackets.tokens();
  const Tokens rest = is_function ? declaration.head : declaration.tokens;
  auto member = declaration.members.begin();
  bool in_initialisers = false;
  for (size_t at = brackets.index_of(rest.front()); at < brackets.index_of(rest.back()); ++at) {
    while (member != declaration.members.end() && &member->tokens.back() < &tokens[at]) ++member;
    if (member != declaration.members.end() && member->tokens.data() == &tokens[at] && member->kind == Kind::function) {
      at += member->tokens.size() - 1;
      continue;
    }
    in_initialisers |= is_function && tokens[at] == ":";
    if (is_any_of(tokens[at + 1], {"(", "{"}) && (in_initialisers || is_any_of(tokens[at], {"sizeof", "decltype"}))) {
      const size_t end = brackets.skip(at + 1);
      const size_t first = in_initialisers ? at + 1 : at;
      use_through_pointers(variables, tokens.subspan(first, end - first), rewriter);
      at = end - 1;
    } else if (tokens[at] == "=") {
      size_t end = at;
      while (&tokens[end] < &rest.back() && !is_any_of(tokens[end], {",", ";", ")", "}"})) {
        end = std::min(brackets.skip(end), brackets.index_of(rest.back()));
      }
      use_through_pointers(variables, tokens.subspan(at, end - at), rewriter);
      at = end - 1;
    }
  }
}

}  // namespace jitops::frontend
