// What a user's device code needs before a host compiler can take it.
#pragma once

#include "frontend/rewriter.hpp"

namespace jitops::frontend {

// Throws an `unavailable` error if code that uses these names would not run faithfully.
void refuse_what_cannot_be_emulated(const Names& names);

// `extern __shared__ T name[];` becomes a pointer to the emulator's buffer. Other shared memory is static already.
void emulate_shared_memory(Tokens tokens, Rewriter& rewriter);

}  // namespace jitops::frontend
