// Divides preprocessed tokens into declarations. It goes by brackets and keywords, and knows no types.
#pragma once

#include "frontend/brackets.hpp"

namespace jitops::frontend {

struct Declaration {
  enum class Kind : uint8_t {
    function,
    variable,
    type,             // a class, an enumeration or an alias
    using_namespace,  // of `names`, from the outermost
    other,            // a library's macro, a static_assert or an explicit instantiation
  };

  Kind kind = Kind::variable;
  Tokens tokens;
  Tokens head;  // those before the body or the initialiser
  std::vector<const Token*> names;
  std::string_view scope;  // its named namespaces, each followed by ::

  bool is_template = false;
  Tokens template_parameters;  // between the angle brackets
  Tokens parameters;           // of a function, with their parentheses
  Tokens body;                 // of a function or a class, with its braces
  std::vector<Declaration> members;

  [[nodiscard]] std::string_view name() const { return names.empty() ? "" : names[0]->text; }
  [[nodiscard]] bool says(std::initializer_list<std::string_view> words) const { return has_any_of(head, words); }
  [[nodiscard]] std::string qualified_name() const { return std::string(scope).append(name()); }
  [[nodiscard]] Tokens inside_parentheses() const { return parameters.subspan(1, parameters.size() - 2); }

  [[nodiscard]] bool is_kernel() const {
    return !names.empty() && !parameters.empty() && !body.empty() && says({"__global__"});
  }

  // As in `float Point::length() const`, outside its class or namespace.
  [[nodiscard]] bool is_out_of_line() const {
    return !names.empty() && names[0] != tokens.data() && is_any_of(names[0][-1], {"::", "~"});
  }
};

struct Outline {
  std::vector<Declaration> declarations;
  Names namespaces;
  std::unordered_set<std::string> scopes;  // declarations point into these, as a copy for each could take gigabytes
};

// Of the first `end` tokens, in time linear in them. Throws SyntaxError if they nest too deeply.
Outline outline(const Brackets& brackets, size_t end);

// One parameter of a function or of a template.
struct Declarator {
  const Token* name = nullptr;  // null if it has none...
  const Token* last = nullptr;  // ...in which case a name would go after this
  bool is_type = false;
  bool is_pack = false;
  bool has_default = false;
  Tokens type;  // all before the name
};

std::vector<Declarator> declarators(const Brackets& brackets, Tokens list);

}  // namespace jitops::frontend
