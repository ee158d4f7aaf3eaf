#include "authoring/parameter_fields.hpp"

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

// The last name outside template arguments; empty for a pointer.
std::string_view type_name(Tokens type) {
  std::string_view name;
  int depth = 0;
  for (const Token& token : type) {
    depth += (token == "<" ? 1 : 0) - (token == ">" ? 1 : 0) - (token == ">>" ? 2 : 0);
    if (depth == 0 && is_any_of(token, {"*", "&"})) return {};
    if (depth == 0 && token.is_name() && !is_any_of(token, {"const", "volatile"})) name = token.text;
  }
  return name;
}

class Reader {
 public:
  explicit Reader(const frontend::Outline& outline) : outline_(outline) {}

  Field read(std::string_view name, std::string_view type) {
    Field field{.name = std::string(name), .struct_name = std::string(type)};
    // Types that hold each other twice over can have any number of fields.
    constexpr size_t kMostLookUps = 1024;
    if (type.empty() || ++look_ups_ > kMostLookUps) return field;
    for (size_t index = 0; index < vector_width(type); ++index) field.fields.push_back({std::string(1, "xyzw"[index])});
    for (const Declaration& each : outline_.declarations) {
      const auto named = std::ranges::find(each.names, type, &Token::text);
      if (each.kind != Declaration::Kind::type || named == each.names.end()) continue;
      if (!each.body.empty()) {
        field.fields = members_of(each);
      } else if (each.says({"typedef", "using"})) {
        const Tokens all = each.tokens;
        const std::string_view aliased =
            type_name(each.says({"using"}) ? Tokens(*named + 1, &all.back()) : Tokens(all.data(), *named));
        if (aliased != type) field.fields = read(name, aliased).fields;
      }
    }
    return field;
  }

 private:
  std::vector<Field> members_of(const Declaration& type) {
    const Tokens head = type.head.subspan(type.is_template ? type.template_parameters.size() + 3 : 0);
    if (!has_any_of(head, {"struct"}) || has_any_of(head, {":"}) || has_any_of(type.body, {"private", "protected"})) {
      return {};
    }
    std::vector<Field> fields;
    for (const Declaration& member : type.members) {
      // An anonymous union, or a field of a type that is declared on the spot.
      const bool is_nested = member.kind == Declaration::Kind::type && !member.body.empty() && !member.says({"typedef"});
      if (is_nested && (member.names.empty() || member.names.back() > &member.body.back())) return {};
      if (member.kind != Declaration::Kind::variable || member.says({"static", "friend"})) continue;
      if (member.says({":"})) return {};  // a bit-field
      for (const Token* name : member.names) {
        const bool is_plain = name[1] == "[" || has_any_of({member.names[0], name}, {"*"});
        fields.push_back(read(name->text, is_plain ? "" : type_name({member.tokens.data(), member.names[0]})));
      }
    }
    return fields;
  }

  const frontend::Outline& outline_;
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

std::vector<Field> parameter_fields(const frontend::Parsed& parsed, const Declaration& kernel) {
  std::vector<Field> parameters;
  Reader reader(parsed.outline);
  size_t next = 0;
  for (const frontend::Declarator& each : declarators(parsed.brackets, kernel.inside_parentheses())) {
    if (each.is_pack) break;
    const bool is_array = each.name != nullptr && each.name[1] == "[";
    Field& parameter = parameters.emplace_back(reader.read({}, is_array ? "" : type_name(each.type)));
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
