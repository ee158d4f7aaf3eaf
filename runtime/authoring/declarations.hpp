// Divides a file's tokens into declarations. It guesses, as anything short of a compiler must.
#pragma once

#include <span>
#include <unordered_set>

#include "authoring/brackets.hpp"

namespace jitops::authoring {

using Names = std::unordered_set<std::string_view>;

struct TemplateParameter {
  std::string_view name;
  bool is_type = false;
  bool has_default = false;
};

struct Declaration {
  enum class Kind : uint8_t {
    function,
    variable,
    type,             // a class, an enumeration or an alias
    using_namespace,  // of the last of `names`
    macro_call,
    other,  // nothing that a kernel could need, such as an explicit instantiation
  };

  Kind kind = Kind::variable;
  std::span<const Token> tokens;
  std::span<const Token> head;  // those before the body or the initialiser
  std::vector<std::string_view> names;
  std::string scope;  // its named namespaces, each followed by ::
  bool has_body = false;
  std::vector<TemplateParameter> template_parameters;
  std::vector<Declaration> member_functions;  // of a class, and of those nested in it
};

struct Outline {
  std::vector<Declaration> declarations;
  Names namespaces;
};

// Takes time linear in the tokens. Throws SyntaxError if brackets do not match or nest too deeply.
Outline outline(std::span<const Token> tokens);

}  // namespace jitops::authoring
