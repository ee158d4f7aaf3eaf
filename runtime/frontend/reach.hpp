// Finds the declarations that some code needs, by following names. Keeping what is reached is sturdier than removing
// what looks wrong, since a wrong guess about anything unused does no harm.
#pragma once

#include <functional>

#include "frontend/declarations.hpp"
#include "frontend/rewriter.hpp"

namespace jitops::frontend {

// What becomes of a declaration, or of a member function of a class that is kept.
struct Fate {
  bool is_kept = false;
  std::vector<std::string_view> kept_by;  // otherwise, reaching any of these names keeps it
  bool loses_body = false;

  static Fate by_name(const Declaration& declaration);
};

// `owner` is a member function's class, and otherwise null.
using Policy = std::function<Fate(const Declaration& declaration, const Declaration* owner)>;

struct Reached {
  struct Kept {
    const Declaration* declaration;
    bool loses_body;
  };

  Names names;                              // every one that the kept code uses
  std::vector<Kept> kept;                   // member functions too
  std::vector<const Declaration*> dropped;  // likewise
};

Reached reach(const Outline& outline, const Policy& policy, const Names& roots);

// Adds the names among the tokens.
void collect_names(Tokens tokens, Names& names);

// Constructors, operators and the like, which code uses without naming them.
bool is_called_implicitly(const Declaration& member, const Declaration& owner);

}  // namespace jitops::frontend
