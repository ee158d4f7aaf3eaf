// From a user's definition to operators like the built-in ones.
#pragma once

#include <optional>

#include "dispatch/operator.hpp"
#include "frontend/source_file.hpp"

namespace jitops::authoring {

using frontend::SourceText;

struct PassDefinition {
  SourceText body;
  std::optional<std::string> over;
  std::optional<std::string> grid;
  std::optional<std::string> block;
  std::optional<std::string> shared_memory;
};

struct Definition {
  std::string signature;
  PassDefinition forward;
  std::optional<PassDefinition> backward;
  std::vector<SourceText> helpers;
};

struct UserOperator {
  Operator forward;
  std::optional<Operator> backward;
};

// The result lasts for good, and the same definition from the same place gives the same one. Throws a value error.
const UserOperator& define(const Definition& definition);

}  // namespace jitops::authoring
