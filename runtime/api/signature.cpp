// What an operator declares: its signature, as text for C and as JSON for Python, and its derivative.
#include "api/boundary.hpp"
#include "api/private.h"
#include "core/error.hpp"
#include "dispatch/derivative.hpp"

namespace jitops::api {
namespace {

std::string tensor_type(const Signature& signature, const Parameter& parameter) {
  const auto size_text = [&](const Size& size) {
    const std::optional<size_t> name = size.lone_name();
    return name ? signature.size_names[*name] : size.text;
  };
  return concat(parameter.dtype ? to_text(*parameter.dtype) : signature.dtype_names[parameter.dtype_variable], "[",
                parameter.shrinks ? "<=" : "", join(parameter.sizes, ", ", size_text), "]");
}

std::string scalar_text(const Scalar& scalar) {
  if (const bool* flag = std::get_if<bool>(&scalar)) return *flag ? "true" : "false";
  return std::visit([](auto number) { return concat(number); }, scalar);
}

// Written from the parsed form, since a user's backward pass has no other.
std::string signature_text(const Signature& signature) {
  const auto declaration = [&](const Parameter& parameter) {
    const std::string type =
        parameter.kind == Parameter::Kind::tensor ? tensor_type(signature, parameter) : concat(parameter.kind);
    return concat(parameter.name, ": ", parameter.constant ? "const " : "",
                  parameter.is_list ? concat("list[", type, "]") : type, parameter.optional ? "?" : "",
                  parameter.default_value ? " = " + scalar_text(*parameter.default_value) : "",
                  parameter.initial ? " = " + parameter.initial->text : "");
  };
  return concat(signature.label, "(", join(signature.inputs, ", ", declaration), ") -> (",
                join(signature.outputs, ", ", declaration), ")");
}

}  // namespace
}  // namespace jitops::api

using namespace jitops;

jitops_status jitops_signature(const jitops_op* op, const char** text) {
  return api::guarded("jitops_signature", [&] {
    if (op == nullptr || text == nullptr) fail(ErrorKind::value, "an argument is NULL");
    thread_local std::string kept;
    kept = api::signature_text(api::operator_of(op).signature);
    *text = kept.c_str();
  });
}

jitops_status jitops_derivative(const jitops_op* op, const jitops_rule** rules, size_t* count) {
  return api::guarded("jitops_derivative", [&] {
    if (op == nullptr || rules == nullptr || count == nullptr) fail(ErrorKind::value, "an argument is NULL");
    const std::span<const jitops_rule> found = rules_of(api::operator_of(op));
    *rules = found.data();
    *count = found.size();
  });
}

jitops_status jitops_private_describe(const jitops_op* op, const char** json) {
  return api::guarded(
      {}, [&] { *json = api::reply(describe(api::operator_of(op).signature, api::operator_of(op).unread)); });
}

jitops_status jitops_private_parse_signature(const char* text, const char** json) {
  return api::guarded({}, [&] { *json = api::reply(describe(parse_signature(text))); });
}
