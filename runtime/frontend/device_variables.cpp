#include "frontend/device_variables.hpp"

#include "core/text.hpp"

namespace jitops::frontend {
namespace {

bool precedes_expression(const Token& token) {
  return is_any_of(token, {"return", "else", "do", "case", "sizeof", "and", "or", "not"});
}

// Of a local variable that hides the shared one. A wrong guess either way is a compile error, never a wrong number.
bool is_declared_at(Tokens body, size_t at) {
  if (at == 0) return false;
  if (body[at - 1].is_name()) return !precedes_expression(body[at - 1]);
  if (!is_any_of(body[at - 1], {"*", "&", "&&", ">", ","})) return false;
  // `a * b` is a declaration where it opens a statement, and so is `int a, b`.
  size_t first = at;
  while (first > 0 && ((body[first - 1].is_name() && !precedes_expression(body[first - 1])) ||
                       is_any_of(body[first - 1], {"*", "&", "&&", "<", ">", ",", "::"}))) {
    --first;
  }
  const bool opens_statement = first == 0 || is_any_of(body[first - 1], {";", "{", "}"}) ||
                               (first > 1 && body[first - 1] == "(" && body[first - 2] == "for");
  return opens_statement && body[first].is_name() && (body[at - 1] != "," || body[first + 1].is_name());
}

}  // namespace

bool is_device_variable(const Declaration& declaration) {
  if (declaration.kind != Declaration::Kind::variable || declaration.is_template || declaration.names.empty() ||
      !declaration.says({"__device__", "__constant__"}) || declaration.says({"__shared__", "constexpr"})) {
    return false;
  }
  // In `const float* table`, only what it points to is constant.
  bool is_const = false;
  for (const Token& token : Tokens(declaration.tokens.data(), declaration.names[0])) {
    is_const = token == "const" || (is_const && token != "*");
  }
  return !is_const;
}

std::string storage_name(std::string_view name) { return concat("jitops_storage_", name); }

void declare_through_pointer(const Declaration& variable, Rewriter& rewriter) {
  for (const Token* name : variable.names) {
    const std::string storage = storage_name(name->text);
    rewriter.replace(*name, storage);
    rewriter.put_after(variable.tokens.back(),
                       concat("__constant__ ::jitops::kernels::Shared<decltype(", storage, ")> ", name->text, ";"));
  }
}

void use_through_pointers(const Names& variables, Tokens body, Rewriter& rewriter) {
  for (size_t at = 0; at < body.size(); ++at) {
    if (!variables.contains(body[at].text) || (at + 1 < body.size() && body[at + 1] == "::")) continue;
    size_t first = at;
    while (first > 0 && body[first - 1] == "::") {
      first -= first > 1 && body[first - 2].is_name() && !precedes_expression(body[first - 2]) ? 2 : 1;
    }
    if (is_qualified(body, first) || is_declared_at(body, first)) continue;
    rewriter.put_before(body[first], "::jitops::kernels::referent(");
    rewriter.put_after(body[at], ")");
  }
}

}  // namespace jitops::frontend
