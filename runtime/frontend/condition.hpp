// The arithmetic of #if.
#pragma once

#include "frontend/lexer.hpp"

namespace jitops::frontend {

// Macros and `defined` must have been replaced. Any name that remains is 0, with its arguments if it has any, so that
// `#if __GNUC_PREREQ(4, 8)` needs no system header. Throws SyntaxError, at `directive`.
bool holds(Tokens condition, const Token& directive);

}  // namespace jitops::frontend
