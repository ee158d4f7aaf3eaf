// jitops_define.
#include "api/boundary.hpp"
#include "api/import.hpp"
#include "authoring/user_operator.hpp"
#include "core/os/files.hpp"

namespace jitops::api {
namespace {

using authoring::SourceText;

SourceText import_source(const jitops_source& source, const char* what) {
  if (source.text == nullptr && source.path == nullptr)
    fail(ErrorKind::value, "the ", what, " has no text and no path");
  if (source.text == nullptr) return SourceText::read(source.path);
  const std::string shown_as = source.path != nullptr ? source.path : concat("<", what, ">");
  return {source.text, shown_as, os::parent_folder(os::absolute_path(shown_as)), std::max(source.first_line, 1)};
}

authoring::PassDefinition import_pass(const jitops_pass* given, const char* what) {
  const jitops_pass pass = import_sized(given, "jitops_pass");
  const auto text = [](const char* setting) {
    return setting != nullptr ? std::optional<std::string>(setting) : std::nullopt;
  };
  return {import_source(pass.body, what), text(pass.over), text(pass.grid), text(pass.block), text(pass.shared_memory)};
}

authoring::Definition import_definition(const jitops_definition& given) {
  if (given.signature == nullptr || (given.helpers == nullptr && given.helper_count > 0)) {
    fail(ErrorKind::value, "the definition, its signature or its helpers is NULL");
  }
  authoring::Definition definition{given.signature, import_pass(given.forward, "body")};
  if (given.backward != nullptr) definition.backward = import_pass(given.backward, "backward body");
  for (const jitops_source& helper : std::span(given.helpers, given.helper_count)) {
    definition.helpers.push_back(import_source(helper, "helpers"));
  }
  return definition;
}

}  // namespace
}  // namespace jitops::api

using namespace jitops;

jitops_status jitops_define(const jitops_definition* definition, const jitops_op** forward,
                            const jitops_op** backward) {
  return api::guarded({}, [&] {
    if (forward == nullptr) fail(ErrorKind::value, "jitops_define: forward is NULL");
    const authoring::UserOperator& made =
        authoring::define(api::import_definition(api::import_sized(definition, "jitops_definition")));
    *forward = api::handle_of(&made.forward);
    if (backward != nullptr) *backward = api::handle_of(made.backward ? &*made.backward : nullptr);
  });
}
