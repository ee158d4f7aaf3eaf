#include "authoring/foreign_kernel.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "record/notes.hpp"
#include "specialiser/specialiser.hpp"

namespace jitops::authoring {
namespace {

using frontend::Token;

void require_plain(std::string_view text, std::string_view marks) {
  const std::vector<Token> tokens = frontend::tokenize(text);
  const auto is_plain = [&](const Token& token) {
    if (token.kind != Token::Kind::mark) return token.kind != Token::Kind::quoted;
    return token == "::" || token.text.find_first_not_of(marks) == std::string_view::npos;
  };
  if (tokens.empty() || text.find_first_of("\r\n/") != std::string_view::npos ||
      !std::ranges::all_of(tokens, is_plain) || std::ranges::count(text, '<') != std::ranges::count(text, '>')) {
    fail(ErrorKind::value, "expected a C++ name, type or number, got '", text, "'");
  }
}

std::string label_of(const std::string& name, const std::vector<std::optional<std::string>>& arguments) {
  require_plain(name, "");
  std::string label = name;
  for (const std::optional<std::string>& argument : arguments) {
    if (!argument) continue;
    require_plain(*argument, "<>,*-");
    label += concat("<", *argument, ">");
  }
  return label;
}

Dtype dtype_to_follow(std::span<const ForeignValue> values) {
  std::optional<Dtype> first;
  for (const ForeignValue& each : values) {
    const auto* tensor = std::get_if<Tensor>(&each.value);
    if (tensor != nullptr && is_float(tensor->dtype)) return tensor->dtype;
    if (tensor != nullptr && !first) first = tensor->dtype;
  }
  return first.value_or(Dtype::float32);
}

}  // namespace

ForeignKernel::ForeignKernel(const frontend::DeviceSource& source, std::string name,
                             std::vector<std::optional<std::string>> template_arguments)
    : source_(source),
      name_(std::move(name)),
      template_arguments_(std::move(template_arguments)),
      label_(label_of(name_, template_arguments_)),
      kernel_(*this, label_) {
  for (const frontend::Parsed* parsed : source.parsed_for_each_age()) {
    for (const frontend::Declaration& each : parsed->outline.declarations) {
      if (!each.is_kernel() || each.qualified_name() != name_) continue;
      parameters_ = parameter_fields(*parsed, each, template_arguments_);
      return;
    }
  }
}

bool ForeignKernel::follows_a_tensor() const {
  return !std::ranges::all_of(template_arguments_, [](const auto& given) { return given.has_value(); });
}

std::string cpp_type(Dtype dtype, bool includes_torch) {
  if (dtype == Dtype::float16) return includes_torch ? "at::Half" : "__half";
  if (dtype == Dtype::bfloat16) return includes_torch ? "at::BFloat16" : "__nv_bfloat16";
  return concat(info(dtype).kernel_name, is_float(dtype) || dtype == Dtype::boolean ? "" : "_t");
}

Program ForeignKernel::write(const Constants& constants, Machine machine) const {
  const auto spelt = [&](const std::optional<std::string>& given) {
    const std::optional<Dtype> dtype = given ? dtype_named(*given) : static_cast<Dtype>(constants[0].value);
    return dtype ? cpp_type(*dtype, source_.tree().includes_torch()) : source_.expanded(given.value_or(""), machine);
  };
  const std::string entry =
      template_arguments_.empty() ? name_ : concat(name_, "<", join(template_arguments_, ", ", spelt), ">");
  Program program = source_.program(entry, machine, "authoring/parameters.cuh");
  program.source += concat("using jitops_Codes = jitops::kernels::CodesOf<decltype(&", entry, ")",
                           extra_codes(parameters_, entry), ">;\n");
  program.entry = entry;
  program.is_foreign = program.tells_parameters = true;
  return program;
}

std::vector<Variant> ForeignKernel::variants() {
  if (!follows_a_tensor()) return {kernel_()};
  std::vector<Variant> each;
  each.reserve(kFloatDtypes.size());
  for (const Dtype dtype : kFloatDtypes) each.push_back(kernel_(dtype));
  return each;
}

void ForeignKernel::launch(Backend& backend, const Grid& grid, std::span<const ForeignValue> values,
                           std::optional<int> gpu) {
  const std::optional<Dtype> followed = follows_a_tensor() ? std::optional(dtype_to_follow(values)) : std::nullopt;
  record::note_loaded_kernel(source_, name_, template_arguments_, followed);
  const Variant variant = followed ? kernel_(*followed) : kernel_();
  const ForeignArguments arguments(backend.parameters_of(variant), parameters_, values);
  backend.launch_with(gpu ? specialiser::choose(variant, *gpu, {grid, arguments.addresses()}) : variant, grid,
                      arguments.addresses());
}

}  // namespace jitops::authoring
