#include "authoring/parameter_fields.hpp"

#include <map>

#include "core/text.hpp"

namespace jitops::authoring {
namespace {

using frontend::Declaration;
using frontend::has_any_of;
using frontend::Token;
using frontend::Tokens;

// Such as float3 and dim3; 0 for any other type.
size_t vector_width(std::string_view type) {
  const Token stem{.text = type.substr(0, type.size() - 1)};
  const bool is_vector = is_any_of(stem, {"char", "uchar", "short", "ushort", "int", "uint", "long", "ulong",
                                          "longlong", "ulonglong", "float", "double", "dim"});
  return is_vector && type.back() >= '1' && type.back() <= '4' ? type.back() - '0' : 0;
}

// Such as "ops::Pair" for `const ops::Pair<T>`; empty for a pointer or an array.
std::string type_name(Tokens type) {
  std::string name;
  int depth = 0;
  for (const Token& token : type) {
    depth += (token == "<" ? 1 : 0) - (token == ">" ? 1 : 0) - (token == ">>" ? 2 : 0);
    if (depth != 0 || is_any_of(token, {"const", "volatile", "__grid_constant__"})) continue;
    if (is_any_of(token, {"*", "&", "[", "("})) return {};
    if (token == "::" && !name.empty()) name += "::";
    if (token.is_name()) name = concat(name.ends_with(':') ? name : "", token.text);
  }
  return name;
}

// The names of its type parameters, which hide any other types of those names.
frontend::Names type_parameters(const frontend::Brackets& brackets, const Declaration& declaration) {
  frontend::Names names;
  for (const frontend::Declarator& each : declarators(brackets, declaration.template_parameters)) {
    if (each.name != nullptr) names.insert(each.name->text);
  }
  return names;
}

class Reader {
 public:
  explicit Reader(const frontend::Parsed& parsed) : parsed_(parsed) {}

  // `scope` is where the type's name was written.
  Field read(std::string_view name, const std::string& type, std::string_view scope) {
    Field field{.name = std::string(name), .struct_name = type};
    // Types that hold each other twice over can have any number of fields.
    constexpr size_t kMostLookUps = 1024;
    if (type.empty() || ++look_ups_ > kMostLookUps) return field;
    for (size_t index = 0; index < vector_width(type); ++index) field.fields.push_back({std::string(1, "xyzw"[index])});
    const std::vector<Found> found = look_up(type, scope);
    for (const Found& each : found) {
      std::vector<Field> fields = fields_of(*each.declaration, each.name);
      // Only the compiler could tell which of these is meant.
      if (&each != found.data() && !std::ranges::equal(fields, field.fields, {}, &Field::name, &Field::name)) {
        return {std::string(name)};
      }
      field.fields = std::move(fields);
    }
    return field;
  }

 private:
  struct Found {
    const Declaration* declaration;
    const Token* name;
  };

  // Those of the innermost namespace that has any, or else of whichever a using-directive may have opened.
  [[nodiscard]] std::vector<Found> look_up(const std::string& type, std::string_view scope) const {
    std::map<size_t, std::vector<Found>> by_nearness;
    for (const Declaration& each : parsed_.outline.declarations) {
      if (each.kind != Declaration::Kind::type) continue;
      for (const Token* name : each.names) {
        if (!type.ends_with(name->text) || name == each.tokens.data() || name == &each.tokens.back()) continue;
        const std::string full = concat("::", each.scope, name->text);
        const bool is_alias = each.says({"typedef"}) || (each.says({"using"}) && name[1] == "=");
        if (!full.ends_with(concat("::", type)) || (each.body.empty() && (!is_alias || name[-1] == name->text)))
          continue;
        const std::string_view outer = std::string_view(full).substr(2, full.size() - type.size() - 2);
        by_nearness[scope.starts_with(outer) ? outer.size() + 1 : 0].push_back({&each, name});
      }
    }
    return by_nearness.empty() ? std::vector<Found>() : by_nearness.rbegin()->second;
  }

  std::vector<Field> fields_of(const Declaration& type, const Token* name) {
    if (name[-1] == "*" || name[1] == "[") return {};
    if (!type.body.empty()) return members_of(type);
    const Tokens all = type.tokens;
    const std::string aliased =
        type_name(type.says({"using"}) ? Tokens(name + 1, &all.back()) : Tokens(all.data(), name));
    return type_parameters(parsed_.brackets, type).contains(aliased) ? std::vector<Field>()
                                                                     : read({}, aliased, type.scope).fields;
  }

  std::vector<Field> members_of(const Declaration& type) {
    const Tokens head = type.head.subspan(type.is_template ? type.template_parameters.size() + 3 : 0);
    const bool is_public = has_any_of(head, {"struct"}) || (has_any_of(head, {"class"}) && type.body[1] == "public");
    if (!is_public || has_any_of(head, {":"}) || has_any_of(type.body, {"private", "protected"})) {
      return {};
    }
    frontend::Names hidden = type_parameters(parsed_.brackets, type);
    std::vector<Field> fields;
    for (const Declaration& member : type.members) {
      // An anonymous union, or a field of a type that is declared on the spot.
      const bool is_nested =
          member.kind == Declaration::Kind::type && !member.body.empty() && !member.says({"typedef"});
      if (is_nested && (member.names.empty() || member.names.back() > &member.body.back())) return {};
      if (member.kind == Declaration::Kind::type) hidden.insert(member.name());
      if (member.kind != Declaration::Kind::variable || member.says({"static", "friend"})) continue;
      if (member.says({":"})) return {};  // a bit-field
      for (const Token* name : member.names) {
        const bool is_plain = name[1] == "[" || has_any_of({member.names[0], name}, {"*"});
        const std::string written = type_name({member.tokens.data(), member.names[0]});
        fields.push_back(read(name->text, is_plain || hidden.contains(written) ? "" : written, type.scope));
      }
    }
    return fields;
  }

  const frontend::Parsed& parsed_;
  size_t look_ups_ = 0;
};

void number(Field& field, size_t& next) {
  for (Field& inner : field.fields) {
    inner.codes = next;
    if (inner.fields.empty()) next += 3;
    number(inner, next);
  }
}

std::string codes_within(const Field& field, const std::string& type, const std::string& path) {
  return join(field.fields, "", [&](const Field& inner) {
    if (!inner.fields.empty()) return codes_within(inner, type, concat(path, inner.name, "."));
    return concat(", JITOPS_FIELD_CODES(", type, ", ", path, inner.name, ")");
  });
}

}  // namespace

std::vector<Field> parameter_fields(const frontend::Parsed& parsed, const Declaration& kernel,
                                    std::span<const std::optional<std::string>> template_arguments) {
  std::map<std::string, std::string, std::less<>> given;
  const std::vector<frontend::Declarator> variables = declarators(parsed.brackets, kernel.template_parameters);
  for (size_t index = 0; index < variables.size(); ++index) {
    const std::string text = index < template_arguments.size() ? template_arguments[index].value_or("") : "";
    if (variables[index].name != nullptr)
      given.emplace(variables[index].name->text, type_name(frontend::tokenize(text)));
  }
  std::vector<Field> parameters;
  Reader reader(parsed);
  size_t next = 0;
  for (const frontend::Declarator& each : declarators(parsed.brackets, kernel.inside_parentheses())) {
    if (each.is_pack) break;
    const bool is_array = each.name != nullptr && each.name[1] == "[";
    const std::string type = is_array ? "" : type_name(each.type);
    const auto argument = given.find(type);
    Field& parameter = parameters.emplace_back(argument == given.end() ? reader.read({}, type, kernel.scope)
                                                                       : reader.read({}, argument->second, ""));
    parameter.codes = next;
    if (!parameter.fields.empty()) number(parameter, ++next);
  }
  return parameters;
}

std::string extra_codes(const std::vector<Field>& parameters, const std::string& entry) {
  std::string text;
  for (size_t index = 0; index < parameters.size(); ++index) {
    if (parameters[index].fields.empty()) continue;
    const std::string type = concat("decltype(jitops::kernels::parameter_of<", index, ">(&", entry, "))");
    text += concat(", sizeof(", type, ")", codes_within(parameters[index], type, ""));
  }
  return text;
}

}  // namespace jitops::authoring
