#include "frontend/device_policy.hpp"

namespace jitops::frontend {
namespace {

using Kind = Declaration::Kind;

bool is_marked(const Declaration& declaration) {
  return declaration.says({"__global__", "__device__", "__constant__", "__shared__", "__managed__"});
}

// A kernel's local variable may share its name with such a declaration, and must not bring it in.
bool uses_host_library(const Declaration& declaration) {
  const Tokens head = declaration.head;
  for (size_t at = 2; at < head.size(); ++at) {
    if (head[at - 1] != "::") continue;
    if (is_any_of(head[at - 2], {"py", "pybind11"}) ||
        (head[at - 2] == "std" &&
         is_any_of(head[at], {"vector", "string", "map", "unordered_map", "set", "function"})) ||
        (is_any_of(head[at - 2], {"at", "torch"}) && is_any_of(head[at], {"Tensor", "TensorOptions"}))) {
      return true;
    }
  }
  return false;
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
    std::ranges::for_each(each.members, note_function);
  }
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
  for (const Token& token : Tokens(from, &declaration.head.back() + 1)) {
    if (classes_.contains(token.text)) fate.kept_by.push_back(token.text);
  }
  fate.is_kept = fate.kept_by.empty();
  return fate;
}

bool DevicePolicy::is_namespace(const Token* name) const {
  return outline_.namespaces.contains(name->text) ||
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
  return declaration.name() == "operator" ? fate_of_operator(declaration) : Fate::by_name(declaration);
}

}  // namespace jitops::frontend
