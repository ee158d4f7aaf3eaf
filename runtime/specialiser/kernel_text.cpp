#include "specialiser/kernel_text.hpp"

#include <ranges>

#include "core/error.hpp"

namespace jitops::specialiser {
namespace {

using frontend::Declaration;
using frontend::Token;
using frontend::Tokens;

constexpr std::array<uint32_t, 1> kOnlyFile{0};

bool has_unshared_variable(const Declaration& declaration) {
  if (declaration.kind == Declaration::Kind::type)
    return std::ranges::any_of(declaration.members, has_unshared_variable);
  if (declaration.kind == Declaration::Kind::variable) {
    return declaration.is_template && declaration.says({"__device__"}) && !declaration.says({"constexpr"});
  }
  const Tokens body = declaration.body;
  for (auto at = body.begin(); at != body.end(); ++at) {
    if (*at != "static") continue;
    const Tokens rest(at,
                      std::find_if(at, body.end(), [](const Token& each) { return is_any_of(each, {";", "=", "{"}); }));
    const bool is_constant = has_any_of(rest, {"const"}) && !has_any_of(rest, {"*"});
    if (!is_constant && !has_any_of(rest, {"constexpr", "__shared__"}) &&
        !is_any_of(at[-1], {"constexpr", "__shared__"})) {
      return true;
    }
  }
  return false;
}

}  // namespace

KernelText::KernelText(const Variant& general, Machine machine)
    : program_(general.kernel->author()->write(general.constants, machine)),
      tree_({{.text = program_.user_files[0].text, .shown_as = program_.user_files[0].name}}, {}),
      parsed_(tree_, kOnlyFile, machine.arch) {}

std::vector<const Declaration*> KernelText::kernels() const {
  std::vector<const Declaration*> found;
  for (const Declaration& each : parsed_.outline.declarations) {
    if (each.is_kernel()) found.push_back(&each);
  }
  return found;
}

bool KernelText::keeps_state() const {
  return std::ranges::any_of(parsed_.outline.declarations, has_unshared_variable);
}

// The text is changed in place, and not written again from its tokens, so that no macro is expanded twice.
Program KernelText::edited(const Edit& edit) const {
  Program program = program_;
  std::string& text = program.user_files[0].text;
  const char* const start = tree_.files()[0].tokens[0].text.data() - text.find_first_not_of(" \n");
  const std::vector<const Declaration*> all = kernels();
  for (const Declaration* kernel : all | std::views::reverse) {
    const auto opening = static_cast<size_t>(kernel->body.front().text.data() - start);
    const auto closing = static_cast<size_t>(kernel->body.back().text.data() - start);
    if (opening >= closing || closing >= text.size() || text[opening] != '{' || text[closing] != '}') {
      fail(ErrorKind::compile, "cannot find the body of ", kernel->name());
    }
    const size_t length = closing - opening - 1;
    text.replace(opening + 1, length, edit(*kernel, std::string_view(text).substr(opening + 1, length)));
  }
  return program;
}

}  // namespace jitops::specialiser
