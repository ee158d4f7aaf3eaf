#include "core/signature.hpp"

#include <algorithm>
#include <array>
#include <functional>

namespace jitops {
namespace {

Json describe_size(const Signature& signature, const Size& size) {
  return Json::array(size.terms, [&](const Size::Term& term) -> Json {
    switch (term.step) {
      case Size::Step::number: return term.value;
      case Size::Step::name: return signature.size_names[term.value];
      case Size::Step::bytes: break;
      case Size::Step::add: return "+";
      case Size::Step::subtract: return "-";
      case Size::Step::multiply: return "*";
      case Size::Step::divide: return "//";
    }
    return {};
  });
}

Json describe_parameter(const Signature& signature, const Parameter& parameter) {
  if (parameter.kind != Parameter::Kind::tensor) {
    const auto& fallback = parameter.default_value;
    return Json::object({
        {"name", parameter.name},
        {"kind", to_text(parameter.kind)},
        {"list", parameter.is_list},
        {"constant", parameter.constant},
        {"default", fallback ? std::visit([](auto value) { return Json(value); }, *fallback) : Json()},
    });
  }
  return Json::object({
      {"name", parameter.name},
      {"kind", to_text(parameter.kind)},
      {"dtype", parameter.dtype ? to_text(*parameter.dtype) : signature.dtype_names[parameter.dtype_variable]},
      {"sizes", Json::array(parameter.sizes, [&](const Size& size) { return describe_size(signature, size); })},
      {"list", parameter.is_list},
      {"optional", parameter.optional},
      {"shrinks", parameter.shrinks},
  });
}

}  // namespace

bool Signature::declares(std::string_view any_name) const {
  return find_input(any_name) || std::ranges::count(outputs, any_name, &Parameter::name) > 0 ||
         std::ranges::count(size_names, any_name) > 0 || std::ranges::count(dtype_names, any_name) > 0;
}

std::string_view to_text(Parameter::Kind kind) {
  constexpr std::array<std::string_view, 4> kNames{"tensor", "int", "float", "bool"};
  return kNames[static_cast<size_t>(kind)];
}

Json describe(const Signature& signature, const std::vector<std::string>& unread) {
  const auto describe_one = [&](const Parameter& parameter) { return describe_parameter(signature, parameter); };
  return Json::object({
      {"name", signature.name},
      {"label", signature.label},
      {"unread", Json::array(unread, std::identity())},
      {"inputs", Json::array(signature.inputs, describe_one)},
      {"outputs", Json::array(signature.outputs, describe_one)},
  });
}

}  // namespace jitops
