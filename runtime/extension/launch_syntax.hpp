// Turns kernels and their launches into C++, for runtime/shims/cuda/launch.h.
#pragma once

#include "frontend/declarations.hpp"
#include "frontend/rewriter.hpp"

namespace jitops::extension {

// `kernel<<<settings>>>(arguments)` becomes `(LaunchSettings(settings), kernel(arguments))`. Throws SyntaxError.
void rewrite_launches(const frontend::Brackets& brackets, frontend::Rewriter& rewriter);

// Gives a kernel a body that launches it, and names any parameters that have no name.
void rewrite_as_stub(const frontend::Declaration& kernel, const frontend::Brackets& brackets,
                     frontend::Rewriter& rewriter);

}  // namespace jitops::extension
