#include "frontend/device_policy.hpp"

#include "frontend/device_variables.hpp"

namespace jitops::frontend {
namespace {

using Kind = Declaration::Kind;

bool is_marked(const Declaration& declaration) {
  return declaration.says({"__global__", "__device__", "__constant__", "__shared__", "__managed__"});
}

// A kernel's local variable may share its name with such a declaration, and must not bring it in.
bool uses_host_library(const Declaration& declaration) {
  const Tokens words = declaration.kind == Kind::variable ? declaration.tokens : declaration.head;
  for (size_t at = 2; at < words.size(); ++at) {
    const Token& space = words[at - 2];
    const Token& name = words[at];
    if (words[at - 1] != "::") continue;
    const bool is_standard = space == "std" && is_any_of(name, {"vector", "string", "map", "unordered_map", "set",
                                                                "function", "chrono", "filesystem", "getenv"});
    const bool is_torchs =
        is_any_of(space, {"at", "c10", "torch"}) && is_any_of(name, {"Tensor", "TensorOptions", "Device", "IntArrayRef",
                                                                     "autograd", "device", "dtype", "indexing", "nn"});
    if (space == "py" || is_standard || is_torchs) return true;
  }
  return has_any_of(words, {"pybind11"});
}

bool is_library_namespace(const Token& token) {
  return is_any_of(token, {"cooperative_groups", "cub", "nvcuda", "thrust", "wmma"});
}

bool is_library_alias(Tokens words) {
  return words.size() > 4 && words[0] == "namespace" && is_library_namespace(words[words.size() - 2]);
}

}  // namespace

DevicePolicy::DevicePolicy(const Outline& outline, Unmarked unmarked) : outline_(outline), unmarked_(unmarked) {
  const auto note_function = [&](const Declaration& each) {
    if (each.kind == Kind::function && each.body.empty() && each.says({"__device__"})) {
      marked_functions_.insert(each.name());
    }
  };
  for (const Declaration& each : outline.declarations) {
    if (each.kind == Kind::type && !each.body.empty() && !each.says({"enum"})) classes_.insert(each.name());
    if (is_library_alias(each.tokens)) library_aliases_.insert(each.tokens[1].text);
    std::ranges::for_each(each.members, note_function);
    if (each.kind == Kind::function && !each.says({"constexpr"}) && is_device_code(each)) {
      device_functions_.insert(each.name());
    }
    if (!is_device_variable(each) || each.says({"__constant__"})) continue;
    for (const Token* name : variables_on_device(each)) device_variables_.insert(name->text);
  }
}

bool DevicePolicy::points_to_function(const Declaration& declaration) const {
  const Tokens initialiser = initialiser_of(declaration);
  return std::ranges::any_of(initialiser, [&](const Token& token) {
    return device_functions_.contains(token.text) && &token != &initialiser.back() && (&token)[1] != "(" &&
           (&token)[-1] != ".";
  });
}

std::vector<std::string_view> DevicePolicy::variables_pointed_to(const Declaration& declaration) const {
  std::vector<std::string_view> names;
  bool is_measured = false;
  for (const Token& token : initialiser_of(declaration)) {
    if (token == "sizeof") is_measured = true;
    if (token == ")") is_measured = false;
    if (!is_measured && device_variables_.contains(token.text)) names.push_back(token.text);
  }
  return names;
}

bool DevicePolicy::is_device_code(const Declaration& declaration) const {
  if (is_marked(declaration)) return declaration.kind != Kind::other;
  if (uses_host_library(declaration)) return false;
  if (declaration.kind == Kind::variable) return declaration.says({"const", "constexpr"});
  if (declaration.kind != Kind::function) return declaration.kind != Kind::other;
  if (unmarked_ == Unmarked::device || declaration.says({"constexpr", "consteval"})) return true;
  // A member's definition need not repeat the mark that it has in its class.
  return declaration.is_out_of_line() && !declaration.says({"__host__"}) && declaration.name() != "operator" &&
         !classes_.contains(declaration.name()) && marked_functions_.contains(declaration.name());
}

// Keeping every operator would drag in the whole of a library such as glm, so one waits for an operand's class.
Fate DevicePolicy::fate_of_operator(const Declaration& declaration) const {
  Fate fate;
  const Token* from = declaration.is_out_of_line() ? declaration.head.data() : declaration.names[0];
  for (const Token& token : declaration.head) {
    if (&token >= from && classes_.contains(token.text)) fate.kept_by.push_back(token.text);
  }
  fate.is_kept = fate.kept_by.empty();
  return fate;
}

bool DevicePolicy::is_namespace(const Token* name) const {
  return outline_.namespaces.contains(name->text) || is_library_namespace(*name) ||
         library_aliases_.contains(name->text) ||
         is_any_of(*name, {"std", "at", "c10", "torch", "native", "cuda", "detail", "compat"});
}

Fate DevicePolicy::operator()(const Declaration& declaration, const Declaration* owner) const {
  if (declaration.kind == Kind::using_namespace) {
    return {.is_kept = std::ranges::all_of(declaration.names, [&](const Token* name) { return is_namespace(name); })};
  }
  const bool is_defaulted = owner != nullptr && declaration.body.empty() && declaration.says({"default", "delete"}) &&
                            !uses_host_library(declaration);
  if (!is_device_code(declaration) && !is_defaulted) return {};
  if (owner != nullptr && is_called_implicitly(declaration, *owner)) return {.is_kept = true};
  if (declaration.name() == "operator") return fate_of_operator(declaration);
  Fate fate = Fate::by_name(declaration);
  // The first module to hold a variable becomes its home, so every pointer to it must start out in that one.
  for (const std::string_view name : variables_pointed_to(declaration)) fate.kept_by.push_back(name);
  return fate;
}

}  // namespace jitops::frontend
