#include "authoring/foreign_kernel.hpp"

#include <algorithm>

#include "authoring/foreign_arguments.hpp"
#include "authoring/user_program.hpp"
#include "core/error.hpp"

namespace jitops::authoring {
namespace {

void require_plain(std::string_view text, std::string_view marks) {
  const std::vector<Token> tokens = tokenize(text);
  const auto is_plain = [&](const Token& token) {
    if (token.kind == Token::Kind::literal) return token.text.find_first_of("\"'") == std::string_view::npos;
    return token.is_name() || token == "::" ||
           (token.kind == Token::Kind::mark && marks.find(token.text) != std::string_view::npos);
  };
  if (tokens.empty() || text.find_first_of("\r\n") != std::string_view::npos ||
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

Dtype dtype_to_follow(std::span<const Value> values) {
  std::optional<Dtype> first;
  for (const Value& value : values) {
    const auto* tensor = std::get_if<Tensor>(&value);
    if (tensor != nullptr && is_float(tensor->dtype)) return tensor->dtype;
    if (tensor != nullptr && !first) first = tensor->dtype;
  }
  return first.value_or(Dtype::float32);
}

}  // namespace

ForeignKernel::ForeignKernel(const SourceTree& tree, std::vector<size_t> top_files, std::string name,
                             std::vector<std::optional<std::string>> template_arguments)
    : tree_(tree),
      top_files_(std::move(top_files)),
      name_(std::move(name)),
      template_arguments_(std::move(template_arguments)),
      label_(label_of(name_, template_arguments_)),
      kernel_(*this, label_) {}

bool ForeignKernel::follows_a_tensor() const {
  return !std::ranges::all_of(template_arguments_, [](const auto& given) { return given.has_value(); });
}

// Code that includes torch's headers was written for torch's halves.
std::string ForeignKernel::spelling(Dtype dtype) const {
  if (dtype == Dtype::float16) return tree_.includes_torch() ? "at::Half" : "__half";
  if (dtype == Dtype::bfloat16) return tree_.includes_torch() ? "at::BFloat16" : "__nv_bfloat16";
  return concat(info(dtype).kernel_name, is_float(dtype) || dtype == Dtype::boolean ? "" : "_t");
}

Program ForeignKernel::write(const Constants& constants, Dialect dialect) const {
  const auto spelt = [&](const std::optional<std::string>& given) {
    const std::optional<Dtype> dtype = given ? dtype_named(*given) : static_cast<Dtype>(constants[0].value);
    return dtype ? spelling(*dtype) : given.value_or("");
  };
  const std::string entry =
      template_arguments_.empty() ? name_ : concat(name_, "<", join(template_arguments_, ", ", spelt), ">");
  std::vector<std::string_view> roots;
  for (const Token& token : tokenize(entry)) roots.push_back(token.text);
  if (tree_.includes_torch()) roots.emplace_back("torch");

  Program program = begin_program(tree_.select(roots), dialect);
  // Users' code picks its device branches by this. Ours, which would pick PTX, has been read by now.
  if (dialect == Dialect::emulator) program.source += "#define __CUDA_ARCH__ 700\n";
  for (const size_t file : top_files_) program.source += SourceTree::include_line(file) + "\n";
  program.entry = entry;
  program.is_foreign = true;
  return program;
}

std::vector<Variant> ForeignKernel::variants() {
  if (!follows_a_tensor()) return {kernel_()};
  std::vector<Variant> each;
  each.reserve(kFloatDtypes.size());
  for (const Dtype dtype : kFloatDtypes) each.push_back(kernel_(dtype));
  return each;
}

void ForeignKernel::launch(Backend& backend, const Grid& grid, std::span<const Value> values) {
  const Variant variant = follows_a_tensor() ? kernel_(dtype_to_follow(values)) : kernel_();
  const ForeignArguments arguments(backend.parameters_of(variant), values);
  backend.launch_with(variant, grid, arguments.addresses());
}

}  // namespace jitops::authoring
