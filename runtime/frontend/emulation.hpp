// What a user's device code needs before a host compiler can take it.
#pragma once

#include "frontend/parsed.hpp"
#include "frontend/reach.hpp"

namespace jitops::frontend {

// Throws an `unavailable` error if this code would not run faithfully.
void refuse_what_cannot_be_emulated(const Parsed& parsed, const Reached& reached);

// `extern __shared__ T name[];` becomes a pointer to the emulator's buffer. Other shared memory is static already.
// Returns whether there were any, in which case the result needs emulator/dynamic_shared.cuh.
bool emulate_shared_memory(Tokens tokens, Rewriter& rewriter);

// Has each loop let Ctrl-C in now and then, and each `return;` tell the emulator that the thread left on purpose.
void mark_loops_and_returns(const Brackets& brackets, Rewriter& rewriter);

// Makes casts to unsigned types clamp a real number, as a GPU's do. Code counts on that for negative ones. Returns
// whether there were any, in which case the result needs emulator/casts.cuh.
bool clamp_casts(const Brackets& brackets, Rewriter& rewriter);

}  // namespace jitops::frontend
